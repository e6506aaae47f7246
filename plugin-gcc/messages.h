// Errors and notes for the user.
#pragma once

#include "compat.h"

#include "plugin/diagnostics.h"

namespace perfregion {

// An error at `location` with its hint, and a note at the jump that caused it, if one did.
void report(diagnostic_id id, location_t location, location_t jump = UNKNOWN_LOCATION);

// Plain text, so that its quotes are the same in every locale.
void note(location_t location, const std::string &text);

// Under `list`, says why functions= made no region of a function that it matches.
void note_passed_over(tree function, const std::string &name, const char *reason);

} // namespace perfregion
