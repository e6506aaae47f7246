// Makes tasks of the work that OpenMP hands to other threads, and of the waits for it.
#ifndef PERFREGION_PLUGIN_CLANG_OPENMP_H
#define PERFREGION_PLUGIN_CLANG_OPENMP_H

namespace llvm {
class Module;
}

namespace perfregion {

// Returns whether the module changed.
bool lower_openmp(llvm::Module &module);

} // namespace perfregion

#endif
