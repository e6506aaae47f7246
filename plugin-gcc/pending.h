// Pragmas outside functions, each waiting for the function definition that must come next.
#pragma once

#include "lookahead.h"

namespace perfregion {

void mark_next_function(location_t pragma, const std::string &name, const Lookahead &next);

// The start of a definition outside any class.
void apply_pending_to_definition(tree function);

// The end of any body. Those in a class are parsed only when the class is complete.
void apply_pending_to_member(tree function);

// A declaration or type has come where a definition was due.
void refuse_pending_before(tree declaration_or_type);

void refuse_all_pending();

} // namespace perfregion
