// Reads `#pragma perf region`.
#pragma once

namespace perfregion {

// Also predefines the plugin's macros.
void register_pragma();

} // namespace perfregion
