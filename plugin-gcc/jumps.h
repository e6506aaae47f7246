// Refuses the jumps that would enter a region past its start, or leave it unseen.
#pragma once

#include "compat.h"

namespace perfregion {

// `regions` are the tagged blocks in the function's body.
void check_jumps(tree function, const std::set<tree> &regions);

} // namespace perfregion
