// Makes each call of a coroutine a task, which is suspended whenever the coroutine is.
#ifndef PERFREGION_PLUGIN_CLANG_COROUTINES_H
#define PERFREGION_PLUGIN_CLANG_COROUTINES_H

#include <llvm/ADT/ArrayRef.h>

namespace llvm {
class Instruction;
}

namespace perfregion {

// `start` and `ends` bound the body as it was written. Its regions must have been lowered, and the
// coroutine must not have been split yet.
void lower_coroutine(llvm::Instruction &start, llvm::ArrayRef<llvm::Instruction *> ends);

} // namespace perfregion

#endif
