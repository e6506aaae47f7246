// The default names of regions, which are the same as under GCC.
#ifndef PERFREGION_PLUGIN_CLANG_NAMES_H
#define PERFREGION_PLUGIN_CLANG_NAMES_H

#include <string>

namespace clang {
class FunctionDecl;
}

namespace perfregion {

// The qualified name, without parameters, template arguments or scopes that users do not write.
std::string default_name(const clang::FunctionDecl &function);

} // namespace perfregion

#endif
