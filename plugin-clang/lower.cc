#include "lower.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/EscapeEnumerator.h>

#include "barriers.h"
#include "compat.h"
#include "perfregion/site.h"

namespace perfregion {

using llvm::CallBase;
using llvm::CallInst;
using llvm::Constant;
using llvm::dyn_cast;
using llvm::Function;
using llvm::GlobalValue;
using llvm::GlobalVariable;
using llvm::Instruction;
using llvm::IRBuilder;
using llvm::isa;
using llvm::Value;

namespace {

static_assert(offsetof(perfregion_site, name) == 16 &&
                  sizeof(perfregion_site) == 16 + 3 * sizeof(char *),
              "Emitter::site must follow the record's layout");

// Moves the builder into a new block that runs, rarely, if `condition` holds.
// Returns the block that tests the condition.
llvm::BasicBlock *begin_unlikely(IRBuilder<> &builder, Value *condition) {
    llvm::BasicBlock *test = builder.GetInsertBlock();
    llvm::MDNode *weights = llvm::MDBuilder(builder.getContext()).createBranchWeights(1, 2000);
    llvm::DebugLoc location = builder.getCurrentDebugLocation();
    builder.SetInsertPoint(
        llvm::SplitBlockAndInsertIfThen(condition, &*builder.GetInsertPoint(), false, weights));
    builder.SetCurrentDebugLocation(location);
    return test;
}

// Leaves the block of begin_unlikely(). Returns `result` if that block ran, and otherwise 0.
Value *end_unlikely(IRBuilder<> &builder, llvm::BasicBlock *test, Value *result) {
    llvm::BasicBlock *unlikely = builder.GetInsertBlock();
    llvm::BasicBlock *join = unlikely->getSingleSuccessor();
    builder.SetInsertPoint(join, join->begin());
    llvm::PHINode *merged = builder.CreatePHI(result->getType(), 2);
    merged->addIncoming(Constant::getNullValue(result->getType()), test);
    merged->addIncoming(result, unlikely);
    return merged;
}

// Writes calls of the runtime's hooks.
class Emitter {
public:
    explicit Emitter(llvm::Module &module) : module(module), builder(module.getContext()) {}

    LoweredRegion region(const Marker &marker, Instruction *start,
                         llvm::ArrayRef<Instruction *> ends) {
        builder.SetInsertPoint(start);
        llvm::BasicBlock *test = begin_unlikely(builder, is_active());
        Value *arguments[] = {site(marker), frame_address()};
        LoweredRegion lowered{
            marker.kind, call("perfregion_enter_v1", token_type(), arguments), {}};
        Value *token = end_unlikely(builder, test, lowered.enter);
        for (Instruction *end : ends) {
            builder.SetInsertPoint(end);
            begin_unlikely(builder, builder.CreateIsNotNull(token));
            lowered.exits.push_back(call("perfregion_exit_v1", builder.getVoidTy(), {token}));
        }
        return lowered;
    }

    void watch_landing(CallBase &setjmp) {
        llvm::FunctionCallee mark = weak_hook("perfregion_mark_v1", token_type(), {});
        llvm::FunctionCallee land =
            weak_hook("perfregion_land_v1", builder.getVoidTy(), {token_type()});
        builder.SetInsertPoint(&setjmp.getFunction()->getEntryBlock().front());
        Value *saved = builder.CreateAlloca(token_type());

        builder.SetInsertPoint(&setjmp);
        llvm::BasicBlock *test = begin_unlikely(builder, builder.CreateIsNotNull(mark.getCallee()));
        Value *taken = end_unlikely(builder, test, builder.CreateCall(mark));
        builder.CreateStore(taken, saved, /*isVolatile=*/true);

        builder.SetInsertPoint(instruction_after(setjmp));
        Value *jumped = builder.CreateIsNotNull(&setjmp);
        begin_unlikely(builder,
                       builder.CreateAnd(jumped, builder.CreateIsNotNull(land.getCallee())));
        builder.CreateCall(land, {builder.CreateLoad(token_type(), saved, /*isVolatile=*/true)});
    }

private:
    static Instruction *instruction_after(CallBase &call) {
        auto *invoke = dyn_cast<llvm::InvokeInst>(&call);
        if (!invoke)
            return call.getNextNode();
        return llvm::SplitEdge(invoke->getParent(), invoke->getNormalDest())->getTerminator();
    }

    llvm::Type *token_type() { return builder.getInt64Ty(); }
    llvm::PointerType *pointer_type() { return compat::pointer_to(builder.getInt8Ty()); }

    llvm::FunctionCallee hook(llvm::StringRef name, llvm::Type *result,
                              llvm::ArrayRef<llvm::Type *> parameters) {
        auto callee =
            module.getOrInsertFunction(name, llvm::FunctionType::get(result, parameters, false));
        if (auto *function = dyn_cast<Function>(callee.getCallee()->stripPointerCasts())) {
            function->setDoesNotThrow();
            // Lazy binding would happen inside the first region, and be charged to it.
            function->addFnAttr(llvm::Attribute::NonLazyBind);
        }
        return callee;
    }

    llvm::FunctionCallee weak_hook(llvm::StringRef name, llvm::Type *result,
                                   llvm::ArrayRef<llvm::Type *> parameters) {
        bool is_known = module.getNamedValue(name);
        llvm::FunctionCallee callee = hook(name, result, parameters);
        if (!is_known)
            llvm::cast<Function>(callee.getCallee())->setLinkage(GlobalValue::ExternalWeakLinkage);
        return callee;
    }

    CallInst *call(llvm::StringRef name, llvm::Type *result, llvm::ArrayRef<Value *> arguments) {
        llvm::SmallVector<llvm::Type *, 2> parameters;
        for (Value *argument : arguments)
            parameters.push_back(argument->getType());
        CallInst *instruction = builder.CreateCall(hook(name, result, parameters), arguments);
        instruction->setDoesNotThrow();
        return instruction;
    }

    Value *is_active() {
        llvm::Type *type = builder.getInt32Ty();
        llvm::LoadInst *flag = builder.CreateAlignedLoad(
            type, module.getOrInsertGlobal("perfregion_active_v1", type), llvm::Align(4));
        flag->setAtomic(llvm::AtomicOrdering::Monotonic);
        return builder.CreateIsNotNull(flag);
    }

    // The value of __builtin_dwarf_cfa(), which itself would force a frame pointer.
    Value *frame_address() {
        llvm::Triple target(module.getTargetTriple());
        if (target.isAArch64())
            return builder.CreateIntrinsic(llvm::Intrinsic::sponentry, {pointer_type()}, {});
        if (!target.isX86())
            return Constant::getNullValue(pointer_type());
        Value *return_address =
            builder.CreateIntrinsic(llvm::Intrinsic::addressofreturnaddress, {pointer_type()}, {});
        return builder.CreateConstGEP1_32(builder.getInt8Ty(), return_address,
                                          target.isArch64Bit() ? 8 : 4);
    }

    Constant *text(llvm::StringRef value) {
        Constant *&known = texts[value];
        if (!known)
            known = llvm::ConstantExpr::getPointerCast(
                builder.CreateGlobalString(value, "perfregion.text"), pointer_type());
        return known;
    }

    Constant *site(const Marker &marker) {
        Constant *fields[] = {
            builder.getInt16(16 + 3 * module.getDataLayout().getPointerSize()),
            builder.getInt16(marker.named ? PERFREGION_SITE_NAMED : 0),
            builder.getInt32(0),
            builder.getInt32(marker.line),
            builder.getInt32(0),
            text(marker.name),
            text(marker.function),
            text(marker.file),
        };
        Constant *record = llvm::ConstantStruct::getAnon(fields);
        // NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): the module owns it
        auto *variable = new GlobalVariable(module, record->getType(), /*isConstant=*/false,
                                            GlobalValue::PrivateLinkage, record, "perfregion.site");
        return llvm::ConstantExpr::getPointerCast(variable, pointer_type());
        // NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)
    }

    llvm::Module &module;
    IRBuilder<> builder;
    llvm::StringMap<Constant *> texts;
};

struct FoundMarker {
    Marker marker;
    CallInst *annotation;
};

std::optional<Marker> read_marker(const CallInst &annotation) {
    const auto *global = dyn_cast<GlobalVariable>(annotation.getArgOperand(1)->stripPointerCasts());
    if (!global || !global->hasInitializer())
        return std::nullopt;
    const auto *text = dyn_cast<llvm::ConstantDataArray>(global->getInitializer());
    return text ? Marker::decode(text->getRawDataValues()) : std::nullopt;
}

llvm::SmallVector<CallBase *, 8> calls_of(Value &callee) {
    llvm::SmallVector<CallBase *, 8> calls;
    for (llvm::Use &use : callee.uses()) {
        if (auto *call = dyn_cast<CallBase>(use.getUser()); call && call->isCallee(&use))
            calls.push_back(call);
        else if (isa<llvm::BitCastOperator, llvm::GlobalAlias>(use.getUser()))
            calls.append(calls_of(*use.getUser()));
    }
    return calls;
}

llvm::MapVector<Function *, std::vector<FoundMarker>> find_markers(llvm::Module &module) {
    llvm::MapVector<Function *, std::vector<FoundMarker>> found;
    for (Function &callee : module) {
        if (callee.getIntrinsicID() != llvm::Intrinsic::var_annotation)
            continue;
        llvm::SmallVector<CallBase *, 8> calls = calls_of(callee);
        for (CallBase *call : llvm::reverse(calls))
            if (std::optional<Marker> marker = read_marker(*llvm::cast<CallInst>(call)))
                found[call->getFunction()].push_back({*marker, llvm::cast<CallInst>(call)});
    }
    return found;
}

Instruction *variable_of(const FoundMarker &found) {
    return llvm::cast<Instruction>(found.annotation->getArgOperand(0)->stripPointerCasts());
}

void erase_with_users(Instruction *instruction) {
    while (!instruction->use_empty())
        erase_with_users(llvm::cast<Instruction>(instruction->user_back()));
    instruction->eraseFromParent();
}

std::vector<Instruction *> statement_ends(Instruction &variable) {
    std::vector<Instruction *> ends;
    const Function *end = variable.getModule()->getFunction(statement_end_marker);
    for (llvm::User *user : variable.users())
        if (auto *call = dyn_cast<CallInst>(user); call && call->getCalledOperand() == end)
            ends.push_back(call);
    return ends;
}

// After the parameters are stored, so that a debugger shows them at a breakpoint on the function.
Instruction *function_start(Function &function) {
    for (Instruction &instruction : function.getEntryBlock()) {
        bool stores_parameter =
            isa<llvm::StoreInst>(instruction) && isa<llvm::Argument>(instruction.getOperand(0));
        if (!stores_parameter && !isa<llvm::AllocaInst, llvm::DbgInfoIntrinsic>(instruction))
            return &instruction;
    }
    llvm_unreachable("a block ends in a terminator");
}

// Makes every exception that leaves the function do so by `resume`, and returns all ways out.
std::vector<Instruction *> function_ends(Function &function, bool is_cxx) {
    llvm::LLVMContext &context = function.getContext();
    // LLVM would choose C's personality, and then refuse to inline C++ functions into this one.
    if (is_cxx && !function.doesNotThrow() && !function.hasPersonalityFn()) {
        auto *type = llvm::FunctionType::get(llvm::Type::getInt32Ty(context), /*isVarArg=*/true);
        auto callee = function.getParent()->getOrInsertFunction("__gxx_personality_v0", type);
        function.setPersonalityFn(llvm::cast<Constant>(callee.getCallee()));
    }
    // The unwinder passes by a landing pad that has only handlers for other types.
    for (llvm::BasicBlock &block : function)
        if (llvm::LandingPadInst *pad = block.getLandingPadInst())
            pad->setCleanup(true);

    std::vector<Instruction *> ends;
    llvm::EscapeEnumerator escapes(function, "perfregion.unwind");
    while (IRBuilder<> *escape = escapes.Next())
        ends.push_back(&*escape->GetInsertPoint());
    return ends;
}

// A resolver runs while the dynamic linker is still filling in the addresses of the hooks.
bool is_ifunc_resolver(const Function &function) {
    return llvm::any_of(function.getParent()->ifuncs(), [&](const llvm::GlobalIFunc &ifunc) {
        return ifunc.getResolverFunction() == &function;
    });
}

void declare_side_effects(Function &function) {
    llvm::SmallVector<CallBase *, 8> calls = calls_of(function);
    for (llvm::Attribute::AttrKind attribute : compat::purity_attributes) {
        function.removeFnAttr(attribute);
        for (CallBase *call : calls)
            call->removeFnAttr(attribute);
    }
}

void lower_function(Function &function, llvm::ArrayRef<FoundMarker> markers, Emitter &emitter,
                    const LowerOptions &options) {
    std::vector<LoweredRegion> regions;
    for (const FoundMarker &found : markers) {
        Instruction *variable = variable_of(found);
        if (found.marker.kind == Marker::statement) {
            regions.push_back(
                emitter.region(found.marker, found.annotation, statement_ends(*variable)));
        } else if (found.marker.kind == Marker::annotated_function ||
                   !is_ifunc_resolver(function)) {
            std::vector<Instruction *> ends = function_ends(function, options.is_cxx);
            regions.push_back(emitter.region(found.marker, function_start(function), ends));
        }
        erase_with_users(variable);
    }
    declare_side_effects(function);
    if (options.barriers)
        add_barriers(function, regions, options.link_time_optimised);
}

// Clang can emit the end of a statement whose start it knows to be unreachable.
void erase_statement_end_marker(llvm::Module &module) {
    Function *end = module.getFunction(statement_end_marker);
    if (!end)
        return;
    for (CallBase *call : calls_of(*end))
        call->eraseFromParent();
    end->eraseFromParent();
}

llvm::SmallVector<CallBase *, 8> find_setjmps(llvm::Module &module) {
    llvm::SmallVector<CallBase *, 8> calls;
    for (const char *name :
         {"setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "llvm.eh.sjlj.setjmp"})
        if (Function *callee = module.getFunction(name))
            calls.append(calls_of(*callee));
    llvm::erase_if(calls, [](CallBase *call) { return !call->getType()->isIntegerTy(); });
    return calls;
}

} // namespace

bool lower(llvm::Module &module, const LowerOptions &options) {
    Emitter emitter(module);
    llvm::SmallVector<CallBase *, 8> setjmps = find_setjmps(module);
    for (CallBase *setjmp : setjmps)
        emitter.watch_landing(*setjmp);

    auto markers = find_markers(module);
    for (auto &[function, found] : markers)
        lower_function(*function, found, emitter, options);
    erase_statement_end_marker(module);
    return !setjmps.empty() || !markers.empty();
}

} // namespace perfregion
