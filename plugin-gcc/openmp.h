// Makes the work of an OpenMP team count for the regions that were open where it began.
//
// Each `parallel` and `task` gets the origin as one more firstprivate variable. The rest waits
// until GCC has outlined the bodies and made its calls of libgomp, so that it combines constructs
// and drops barriers just as it does without the plugin.
#pragma once

namespace perfregion {

void register_openmp(const char *plugin);

} // namespace perfregion
