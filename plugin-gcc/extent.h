// Finds the trees that make up the statement after a pragma. One statement may become several
// trees, or none.
#pragma once

#include "lookahead.h"
#include "messages.h"

#include "tree-iterator.h"

namespace perfregion {

// Moves the statement after `tag` into a new list. Reports at `pragma` and returns null if there is
// none, or if it cannot be a region.
tree take_statement_after(tree_stmt_iterator tag, location_t pragma, const Lookahead &next);

// What to say of a pragma that is last in its list.
diagnostic_id missing_statement();

} // namespace perfregion
