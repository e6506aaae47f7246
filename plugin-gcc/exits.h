// The ways out of a region. A `try ... finally` would cover them, but it joins all paths in one
// cleanup, after which GCC warns of missing returns and uninitialised variables that are not there.
#pragma once

#include "code.h"

namespace perfregion {

// Adds `body`, with a block from `build_exit` on each way out of it.
void add_body_with_exits(Code &code, gimple_seq body, const std::function<gbind *()> &build_exit);

} // namespace perfregion
