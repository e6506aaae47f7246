// Tells the loader which GCC these headers came from, so that it can refuse any other.
#include "gcc-plugin.h"

#include "plugin-version.h"

extern "C" const plugin_gcc_version *perfregion_built_for() {
    return &gcc_version;
}
