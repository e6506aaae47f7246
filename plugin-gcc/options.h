// The options that the plugin was given.
#pragma once

#include "plugin/options.h"

namespace perfregion {

inline plugin_options options;

} // namespace perfregion
