// A header precompiled without the plugin, or with another selection, has lost regions.
#pragma once

namespace perfregion {

// Makes GCC pass over such a header, and read its source instead.
void guard_precompiled_headers();

} // namespace perfregion
