// Makes each call of a coroutine that has regions a task. GCC has laid out the frame by now, so
// what must outlive a suspension goes in words after its end: the origin, the task, and a token for
// each depth of region.
#pragma once

#include "code.h"

namespace perfregion {

// Where the current function keeps the token of a region inside `depth` others. Null unless it is
// an actor.
tree token_in_frame(int depth);

// Does nothing unless the current function is a tagged actor, or its ramp. The regions go first.
void lower_coroutine(gimple_seq *body);

} // namespace perfregion
