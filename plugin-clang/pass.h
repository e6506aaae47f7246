// Gives lowering its place in LLVM's pipeline, with no flag beyond -fplugin.
#ifndef PERFREGION_PLUGIN_CLANG_PASS_H
#define PERFREGION_PLUGIN_CLANG_PASS_H

#include "lower.h"

namespace clang {
class CodeGenOptions;
}

namespace perfregion {

void schedule_lowering(clang::CodeGenOptions &generator, const LowerOptions &options);

} // namespace perfregion

#endif
