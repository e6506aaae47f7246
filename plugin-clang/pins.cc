#include "pins.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/Transforms/Scalar/SROA.h>

#include "compat.h"
#include "places.h"

namespace perfregion {

using llvm::AllocaInst;
using llvm::CallInst;
using llvm::dyn_cast;
using llvm::Function;
using llvm::Instruction;
using llvm::IRBuilder;
using llvm::isa;
using llvm::Type;
using llvm::Value;

namespace {

constexpr char touch_tag[] = "perfregion.touch";

// The accesses to a local variable, if all are at fixed offsets and its address goes nowhere.
class Accesses {
public:
    explicit Accesses(AllocaInst &variable)
        : variable(variable), layout(variable.getModule()->getDataLayout()),
          are_plain(collect(variable, 0)) {}

    bool loosen() {
        constexpr size_t most_fields = 32;
        if (!are_plain || touches.empty() || fields.size() > most_fields)
            return false;
        for (Instruction *touch : touches) {
            for (auto [offset, type] : fields)
                pin_field(touch, offset, type);
            touch->eraseFromParent();
        }
        return true;
    }

private:
    bool collect(Value &address, int64_t offset) {
        return llvm::all_of(address.users(), [&](llvm::User *user) {
            return collect_use(*llvm::cast<Instruction>(user), address, offset);
        });
    }

    bool collect_use(Instruction &user, const Value &address, int64_t offset) {
        if (user.getMetadata(touch_tag)) {
            touches.push_back(&user);
            return true;
        }
        if (auto *load = dyn_cast<llvm::LoadInst>(&user))
            return load->isSimple() && add_field(offset, load->getType());
        if (auto *store = dyn_cast<llvm::StoreInst>(&user))
            return store->isSimple() && store->getValueOperand() != &address &&
                   add_field(offset, store->getValueOperand()->getType());
        if (auto *element = dyn_cast<llvm::GetElementPtrInst>(&user)) {
            llvm::APInt step(layout.getIndexTypeSizeInBits(element->getType()), 0);
            return element->accumulateConstantOffset(layout, step) &&
                   collect(user, offset + step.getSExtValue());
        }
        if (auto *copy = dyn_cast<llvm::MemIntrinsic>(&user))
            return !copy->isVolatile() && isa<llvm::ConstantInt>(copy->getLength());
        return isa<llvm::BitCastInst>(user) ? collect(user, offset) : user.isLifetimeStartOrEnd();
    }

    bool add_field(int64_t offset, Type *type) {
        fields.insert({offset, type});
        return Pins::can_hold(type);
    }

    void pin_field(Instruction *before, int64_t offset, Type *type) {
        IRBuilder<> builder(before);
        Value *bytes =
            builder.CreatePointerCast(&variable, compat::pointer_to(builder.getInt8Ty()));
        Value *address = builder.CreatePointerCast(
            builder.CreateConstGEP1_64(builder.getInt8Ty(), bytes, offset),
            compat::pointer_to(type));
        Value *value = builder.CreateAlignedLoad(type, address, llvm::Align(1));
        if (type->isPointerTy())
            Pins(before).touch_memory(value);
        else
            builder.CreateAlignedStore(Pins(before).disguise(value), address, llvm::Align(1));
    }

    AllocaInst &variable;
    const llvm::DataLayout &layout;
    std::vector<Instruction *> touches;
    llvm::SetVector<std::pair<int64_t, Type *>> fields;
    bool are_plain;
};

bool loosen_some_pins(Function &function) {
    std::vector<AllocaInst *> variables;
    for (Instruction &instruction : function.getEntryBlock())
        if (auto *variable = dyn_cast<AllocaInst>(&instruction))
            variables.push_back(variable);
    return llvm::count_if(variables, [](AllocaInst *each) { return Accesses(*each).loosen(); }) > 0;
}

} // namespace

bool Pins::can_hold(const Type *type) {
    if (type->isAggregateType())
        return llvm::all_of(type->subtypes(), can_hold);
    return type->isIntOrIntVectorTy() || type->isFPOrFPVectorTy() || type->isPointerTy();
}

void Pins::touch_memory(Value *pointer) {
    clobber(pointer)->setMetadata(touch_tag, llvm::MDNode::get(builder.getContext(), {}));
}

void Pins::need(Value *value) {
    if (value->getType()->isPointerTy())
        touch_memory(value);
    else if (Value *word = to_register(value))
        assembly(builder.getVoidTy(), "r", word);
    else
        clobber(spill(value));
}

Value *Pins::disguise(Value *value) {
    if (Value *word = to_register(value))
        return from_register(assembly(word->getType(), "=r,0", word), value->getType());
    Value *copy = spill(value);
    clobber(copy);
    return builder.CreateLoad(value->getType(), copy);
}

CallInst *Pins::assembly(Type *result, llvm::StringRef constraints, Value *operand) {
    auto *type = llvm::FunctionType::get(result, {operand->getType()}, false);
    CallInst *call = builder.CreateCall(
        llvm::InlineAsm::get(type, "", constraints, /*hasSideEffects=*/true), {operand});
    call->setDoesNotThrow();
    return call;
}

CallInst *Pins::clobber(Value *pointer) {
    CallInst *call = assembly(builder.getVoidTy(), "r,~{memory}", pointer);
    call->addParamAttr(0, compat::no_capture(builder.getContext()));
    return call;
}

// Null if the value does not fit a general register.
Value *Pins::to_register(Value *value) {
    Type *type = value->getType();
    if (type->isPointerTy())
        return value;
    const llvm::DataLayout &layout = builder.GetInsertBlock()->getModule()->getDataLayout();
    unsigned bits = type->getScalarSizeInBits();
    if (type->isVectorTy() || bits == 0 || bits > layout.getPointerSizeInBits())
        return nullptr;
    return builder.CreateZExt(builder.CreateBitCast(value, builder.getIntNTy(bits)),
                              builder.getIntPtrTy(layout));
}

Value *Pins::from_register(Value *word, Type *type) {
    if (type->isPointerTy())
        return word;
    Type *integer = builder.getIntNTy(type->getScalarSizeInBits());
    return builder.CreateBitCast(builder.CreateTrunc(word, integer), type);
}

Value *Pins::spill(Value *value) {
    Value *copy = add_variable(*builder.GetInsertBlock()->getParent(), value->getType());
    builder.CreateStore(value, copy);
    return copy;
}

void promote_variables(Function &function) {
    llvm::FunctionAnalysisManager analyses;
    analyses.registerPass([] { return llvm::PassInstrumentationAnalysis(); });
    analyses.registerPass([] { return llvm::DominatorTreeAnalysis(); });
    analyses.registerPass([] { return llvm::AssumptionAnalysis(); });
    analyses.registerPass([] { return llvm::TargetIRAnalysis(); });
    compat::sroa_that_keeps_blocks<llvm::SROAPass>().run(function, analyses);
}

// One variable may hold the address of another, whose turn then comes in the next round.
bool loosen_pins(Function &function) {
    constexpr int most_rounds = 4;
    int rounds = 0;
    for (; rounds < most_rounds && loosen_some_pins(function); rounds++)
        promote_variables(function);
    return rounds > 0;
}

} // namespace perfregion
