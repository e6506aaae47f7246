// Default names, which are the same under Clang.
#pragma once

#include "compat.h"

namespace perfregion {

// The qualified name without parameters, template arguments or unnamed and inline scopes.
std::string default_name(tree function);

} // namespace perfregion
