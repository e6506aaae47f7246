// Every difference between the versions of Clang. The functions are templates so that this header
// need not include the slow headers that define their arguments.
#ifndef PERFREGION_PLUGIN_CLANG_COMPAT_H
#define PERFREGION_PLUGIN_CLANG_COMPAT_H

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Attributes.h>
#include <llvm/IR/DerivedTypes.h>

#if LLVM_VERSION_MAJOR >= 16
#include <llvm/Transforms/Scalar/SROA.h>
#endif

// Before 18, a front-end plugin can add a pass only by naming itself as a pass plugin.
#define PERFREGION_NEEDS_PASS_PLUGIN (LLVM_VERSION_MAJOR < 18)

#if LLVM_VERSION_MAJOR >= 18
#define PERFREGION_C_ATTRIBUTE_SYNTAX AS_C23
#else
#define PERFREGION_C_ATTRIBUTE_SYNTAX AS_C2x
#endif

namespace perfregion::compat {

// What tells the optimiser that calls of a function may be merged or dropped.
constexpr llvm::Attribute::AttrKind purity_attributes[] = {
#if LLVM_VERSION_MAJOR >= 16
    llvm::Attribute::Memory,
#else
    llvm::Attribute::ReadNone,
    llvm::Attribute::ReadOnly,
#endif
    llvm::Attribute::WillReturn,
};

template <class CodeGenOptions> bool uses_legacy_pass_manager([[maybe_unused]] CodeGenOptions &of) {
#if LLVM_VERSION_MAJOR >= 15
    return false;
#else
    return of.LegacyPassManager;
#endif
}

template <class LangOptions> bool is_openmp_device(const LangOptions &language) {
#if LLVM_VERSION_MAJOR >= 17
    return language.OpenMPIsTargetDevice;
#else
    return language.OpenMPIsDevice;
#endif
}

template <class Macro, class Token, class Preprocessor>
void set_macro_body(Macro &macro, const Token &body, [[maybe_unused]] Preprocessor &preprocessor) {
#if LLVM_VERSION_MAJOR >= 15
    macro.setTokens(body, preprocessor.getPreprocessorAllocator());
#else
    macro.AddTokenToBody(body);
#endif
}

// `model`, if not null, lends the new block its floating-point pragmas.
template <class Compound, class Context, class Statements, class Range>
Compound *create_block(Context &context, const Statements &statements, Range braces,
                       [[maybe_unused]] const Compound *model) {
#if LLVM_VERSION_MAJOR >= 15
    using Features = decltype(model->getStoredFPFeatures());
    Features features =
        model && model->hasStoredFPFeatures() ? model->getStoredFPFeatures() : Features();
    return Compound::Create(context, statements, features, braces.getBegin(), braces.getEnd());
#else
    return Compound::Create(context, statements, braces.getBegin(), braces.getEnd());
#endif
}

template <class Label, class Context> Label *create_asm_label(Context &context, const char *name) {
#if LLVM_VERSION_MAJOR >= 22
    return Label::CreateImplicit(context, name);
#else
    return Label::CreateImplicit(context, name, /*IsLiteralLabel=*/false);
#endif
}

template <class Sroa> Sroa sroa_that_keeps_blocks() {
#if LLVM_VERSION_MAJOR >= 16
    return Sroa(llvm::SROAOptions::PreserveCFG);
#else
    return Sroa();
#endif
}

inline llvm::Attribute no_capture(llvm::LLVMContext &context) {
#if LLVM_VERSION_MAJOR >= 21
    return llvm::Attribute::getWithCaptureInfo(context, llvm::CaptureInfo::none());
#else
    return llvm::Attribute::get(context, llvm::Attribute::NoCapture);
#endif
}

inline llvm::PointerType *pointer_to(llvm::Type *type) {
#if LLVM_VERSION_MAJOR >= 17
    return llvm::PointerType::getUnqual(type->getContext());
#else
    return llvm::PointerType::getUnqual(type);
#endif
}

} // namespace perfregion::compat

#endif
