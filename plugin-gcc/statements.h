// Pragmas inside functions. The handler leaves a loose tag among the statements; when the body is
// complete, the statement after each tag moves into a tagged block.
#pragma once

#include "lookahead.h"

namespace perfregion {

void mark_next_statement(location_t pragma, const std::string &name, const Lookahead &next);

void tag_statements(tree function, bool is_template);

// The parser has left the function.
void close_statements(tree function);

// Reports the pragmas that tag_statements never found.
void refuse_loose_statements();

} // namespace perfregion
