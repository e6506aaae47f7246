// The pass that turns tagged blocks, and calls of setjmp, into the code of perfregion/site.h.
#pragma once

namespace perfregion {

void register_lowering(const char *plugin);

} // namespace perfregion
