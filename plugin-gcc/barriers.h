// Keeps a region's work inside it, and other work out.
//
// Each edge has a barrier: an empty asm that clobbers memory, which no load or store can cross.
// Work on values in registers still could, so once the code is in SSA form the values that cross
// an edge are pinned to it, by more empty asms.
#pragma once

#include "compat.h"

namespace perfregion {

enum class Barrier { none, before_entry, after_entry, before_exit };

gimple *make_barrier(Barrier barrier);
Barrier barrier_of(const gimple *statement);

void register_barriers(const char *plugin);

} // namespace perfregion
