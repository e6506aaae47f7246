// The hooks are opaque calls, so they already order all work on memory that other code can reach.
// What remains is values, and memory that only this function knows. Pins next to the hooks pretend
// to change what flows into a region and to need what flows out. Like the hooks they are off the
// idle path, and so cost an idle program nothing.
#include "barriers.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "pins.h"

namespace perfregion {

using llvm::BasicBlock;
using llvm::CallBase;
using llvm::CallInst;
using llvm::dyn_cast;
using llvm::Function;
using llvm::Instruction;
using llvm::IRBuilder;
using llvm::isa;
using llvm::Use;
using llvm::Value;

namespace {

// Tells the calls whose work the optimiser could merge with an identical call's, or drop.
class CallJudge {
public:
    CallJudge(const llvm::Module &module, bool link_time_optimised)
        : library(llvm::Triple(module.getTargetTriple())),
          link_time_optimised(link_time_optimised) {}

    bool is_at_risk(const CallBase &call) {
        if (call.getType()->isVoidTy() || call.isInlineAsm() || call.isMustTailCall() ||
            isa<llvm::IntrinsicInst>(call) || call.hasFnAttr(llvm::Attribute::AlwaysInline) ||
            call.hasFnAttr(llvm::Attribute::ReturnsTwice))
            return false;
        const Function *callee = call.getCalledFunction();
        if (callee && !callee->isDeclaration())
            return is_costly(*callee);
        // The linker's optimiser can find that any function of the program has no side effects.
        llvm::LibFunc known;
        return call.onlyReadsMemory() ||
               (link_time_optimised && callee && !library.getLibFunc(*callee, known));
    }

private:
    // Accessors and the like are not, and must stay open to constant folding.
    bool is_costly(const Function &function) {
        if (function.isDeclaration() || function.hasFnAttribute(llvm::Attribute::NoInline))
            return !function.isIntrinsic();
        auto [known, is_new] = costly.try_emplace(&function, true); // which recursion will find
        if (!is_new)
            return known->second;
        bool result = loops_or_calls(function);
        return costly[&function] = result;
    }

    bool loops_or_calls(const Function &function) {
        llvm::SmallPtrSet<const BasicBlock *, 16> earlier;
        for (const BasicBlock &block : function) {
            earlier.insert(&block);
            for (const BasicBlock *next : llvm::successors(&block))
                if (earlier.count(next))
                    return true;
            for (const Instruction &instruction : block)
                if (const auto *call = dyn_cast<CallBase>(&instruction))
                    if (!call->getCalledFunction() || is_costly(*call->getCalledFunction()))
                        return true;
        }
        return false;
    }

    llvm::TargetLibraryInfoImpl library;
    bool link_time_optimised;
    llvm::DenseMap<const Function *, bool> costly;
};

bool points_to_variable(const Value *value) {
    if (!value->getType()->isPointerTy())
        return false;
    const auto *global = dyn_cast<llvm::GlobalVariable>(value->stripInBoundsOffsets());
    return global ? !global->isConstant() : !isa<llvm::Constant>(value);
}

// The operand whose disguise makes a call unlike any other, and hides the least from the optimiser.
// Null if the call works on memory, since to the optimiser that changes at the region's edges.
Use *operand_to_disguise(CallBase &call) {
    if (!call.doesNotAccessMemory() && llvm::any_of(call.args(), points_to_variable))
        return nullptr;
    Use *choice = &call.getCalledOperandUse();
    for (Use &argument : llvm::reverse(call.args()))
        if (Pins::can_hold(argument->getType()) &&
            (call.isCallee(choice) || isa<llvm::Constant>(*choice) ||
             !isa<llvm::Constant>(argument)))
            choice = &argument;
    return choice;
}

// The barriers of one region.
class Fence {
public:
    Fence(const LoweredRegion &region, const llvm::DominatorTree &dominators)
        : region(region), dominators(dominators), entry(region.enter->getParent()),
          first(entry->getSingleSuccessor()) {
        llvm::SmallPtrSet<BasicBlock *, 4> last;
        for (CallInst *exit : region.exits)
            last.insert(exit->getParent()->getSinglePredecessor());
        blocks.insert(first);
        for (size_t i = 0; i < blocks.size(); i++)
            if (!last.count(blocks[i]))
                for (BasicBlock *next : llvm::successors(blocks[i]))
                    if (dominators.dominates(first, next))
                        blocks.insert(next);
    }

    // Work cannot sink past an exit that needs its result.
    void hold_outputs() {
        std::vector<Instruction *> outputs;
        for (BasicBlock *block : blocks)
            for (Instruction &instruction : *block)
                if (is_output(instruction))
                    outputs.push_back(&instruction);
        for (CallInst *exit : region.exits)
            for (Instruction *output : outputs)
                if (dominators.dominates(output, exit))
                    Pins(exit).need(output);
    }

    // Work cannot be done early, or be replaced by earlier work, if its inputs are new.
    void renew_inputs(bool values_too) {
        Pins after_enter(entry->getTerminator());
        for (auto &[input, uses] : inputs()) {
            if (input->getType()->isPointerTy()) {
                after_enter.touch_memory(input);
                for (CallInst *exit : region.exits)
                    Pins(exit).touch_memory(input);
            } else if (values_too) {
                llvm::PHINode *renewed =
                    IRBuilder<>(&first->front()).CreatePHI(input->getType(), 2);
                renewed->addIncoming(input, entry->getSinglePredecessor());
                renewed->addIncoming(after_enter.disguise(input), entry);
                for (Use *use : uses)
                    use->set(renewed);
            }
        }
    }

    // For calls that have only constants as inputs, or no output. Calls in the region's own loops
    // are left alone, since an asm statement there would stop vectorisation.
    void hold_calls(const llvm::LoopInfo &loops, CallJudge &judge) {
        std::vector<CallBase *> calls;
        for (BasicBlock *block : blocks)
            for (Instruction &instruction : *block)
                if (auto *call = dyn_cast<CallBase>(&instruction))
                    if (loops.getLoopDepth(block) <= loops.getLoopDepth(first) &&
                        judge.is_at_risk(*call))
                        calls.push_back(call);
        for (CallBase *call : calls) {
            if (Use *operand = operand_to_disguise(*call))
                operand->set(Pins(call).disguise(*operand));
            if (call->use_empty() && Pins::can_hold(call->getType()))
                if (Instruction *next = next_instruction(*call))
                    Pins(next).need(call);
        }
    }

private:
    static Instruction *next_instruction(CallBase &call) {
        auto *invoke = dyn_cast<llvm::InvokeInst>(&call);
        if (!invoke)
            return call.getNextNode();
        BasicBlock *next = invoke->getNormalDest();
        return next->getSinglePredecessor() ? &*next->getFirstInsertionPt() : nullptr;
    }

    // A phi uses its operand at the end of the block that it comes from.
    bool is_inside(const Use &use) const {
        auto *user = llvm::cast<Instruction>(use.getUser());
        auto *phi = dyn_cast<llvm::PHINode>(user);
        return blocks.count(phi ? phi->getIncomingBlock(use) : user->getParent());
    }

    bool is_output(const Instruction &instruction) const {
        if (!Pins::can_hold(instruction.getType()) || instruction.isEHPad())
            return false;
        return llvm::any_of(instruction.users(), [&](const llvm::User *user) {
            auto *consumer = const_cast<Instruction *>(llvm::cast<Instruction>(user));
            return !blocks.count(consumer->getParent()) &&
                   !llvm::is_contained(region.exits, user) && !isa<llvm::ResumeInst>(user);
        });
    }

    // Clang allocates all variables at the top of the function, the region's own among them.
    bool is_used_only_inside(const Value &variable) const {
        return llvm::all_of(variable.uses(), [&](const Use &use) { return is_inside(use); });
    }

    bool is_input(Value *value) const {
        if (!Pins::can_hold(value->getType()))
            return false;
        auto *instruction = dyn_cast<Instruction>(value);
        if (!instruction)
            return isa<llvm::Argument>(value);
        return !blocks.count(instruction->getParent()) &&
               dominators.dominates(instruction, region.enter);
    }

    // These may need an operand to fold to a constant.
    static bool wants_the_truth(const Instruction &user) {
        const auto *call = dyn_cast<CallBase>(&user);
        return call &&
               (call->isInlineAsm() || call->getIntrinsicID() == llvm::Intrinsic::is_constant);
    }

    llvm::MapVector<Value *, std::vector<Use *>> inputs() const {
        llvm::MapVector<Value *, std::vector<Use *>> found;
        for (BasicBlock *block : blocks)
            for (Instruction &user : *block)
                for (Use &use : user.operands())
                    if (is_input(use) && is_inside(use) && !wants_the_truth(user))
                        found[use].push_back(&use);
        found.remove_if([&](const auto &input) {
            return isa<llvm::AllocaInst>(input.first) && is_used_only_inside(*input.first);
        });
        return found;
    }

    const LoweredRegion &region;
    const llvm::DominatorTree &dominators;
    BasicBlock *entry; // holds the enter hook
    BasicBlock *first;
    llvm::SetVector<BasicBlock *> blocks;
};

// An always_inline function may not compile otherwise, and the other copy of an inline-only body
// may have been compiled without its region. Returns whether the function stays out of line.
bool forbid_inlining(Function &function) {
    if (function.hasFnAttribute(llvm::Attribute::AlwaysInline) ||
        function.hasAvailableExternallyLinkage())
        return false;
    function.addFnAttr(llvm::Attribute::NoInline);
    for (llvm::User *user : function.users())
        if (auto *call = dyn_cast<CallBase>(user); call && call->getCalledOperand() == &function)
            call->removeFnAttr(llvm::Attribute::AlwaysInline); // from a `flatten` caller
    return true;
}

} // namespace

void add_barriers(Function &function, llvm::ArrayRef<LoweredRegion> regions,
                  bool link_time_optimised) {
    // MemorySanitizer would report an asm statement that is shown a variable not yet set.
    if (function.hasOptNone() || function.hasFnAttribute(llvm::Attribute::SanitizeMemory))
        return;
    promote_variables(function); // in memory, the flow of values cannot be seen
    llvm::DominatorTree dominators(function);
    llvm::LoopInfo loops(dominators);
    CallJudge judge(*function.getParent(), link_time_optimised);

    for (const LoweredRegion &region : regions) {
        if (!dominators.isReachableFromEntry(region.enter->getParent()))
            continue;
        Fence fence(region, dominators);
        fence.hold_outputs();
        if (region.kind != Marker::statement && forbid_inlining(function))
            continue;
        // Nobody chose a selected inline function, and it may need its arguments to be constants.
        bool was_chosen = region.kind != Marker::selected_function;
        fence.renew_inputs(was_chosen);
        if (was_chosen)
            fence.hold_calls(loops, judge);
    }
}

} // namespace perfregion
