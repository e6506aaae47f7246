// GCC finds `#pragma GCC ivdep` and `unroll` only in a loop's first basic block. Inside a region, a
// call that may throw ends that block, and a hint after it would be dropped with a warning.
#pragma once

#include "code.h"

namespace perfregion {

// Moves each such hint in `body` ahead of the calls in its loop's test.
void keep_loop_hints(gimple_seq *body);

} // namespace perfregion
