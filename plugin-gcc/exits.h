// The ways out of a region. A `try ... finally` would cover them, but it joins all paths in one
// cleanup, after which GCC warns of missing returns and uninitialised variables that are not there.
#pragma once

#include "code.h"

namespace perfregion {

// Sends each return, tail call and goto that leaves `body` to a new label instead. Returns, for
// each such label, the label's statement followed by those that complete the jump.
std::vector<gimple_seq> divert_exits(gimple_seq *body, Code &temporaries);

} // namespace perfregion
