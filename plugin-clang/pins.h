// Pins: empty asm statements that fix where a value is needed, or from where on it is known.
#ifndef PERFREGION_PLUGIN_CLANG_PINS_H
#define PERFREGION_PLUGIN_CLANG_PINS_H

#include <llvm/IR/IRBuilder.h>

namespace perfregion {

// Writes pins, all before one instruction.
class Pins {
public:
    explicit Pins(llvm::Instruction *before) : builder(before) {}

    static bool can_hold(const llvm::Type *type);

    // Pretends to read and write what `pointer` leads to, but not to keep the pointer:
    // loops in the region lose nothing that is known about aliasing.
    void touch_memory(llvm::Value *pointer);

    void need(llvm::Value *value);

    // Returns the same value, of which the optimiser knows nothing.
    llvm::Value *disguise(llvm::Value *value);

private:
    llvm::CallInst *assembly(llvm::Type *result, llvm::StringRef constraints, llvm::Value *operand);
    llvm::CallInst *clobber(llvm::Value *pointer);
    llvm::Value *to_register(llvm::Value *value);
    llvm::Value *from_register(llvm::Value *word, llvm::Type *type);
    llvm::Value *spill(llvm::Value *value);

    llvm::IRBuilder<> builder;
};

// Moves what variables it can from memory into values, and leaves the control flow as it is.
void promote_variables(llvm::Function &function);

// After inlining, touch_memory() may be all that keeps a variable, such as a lambda's captures, in
// memory. This pins the variable's values instead. Returns whether the function changed.
bool loosen_pins(llvm::Function &function);

} // namespace perfregion

#endif
