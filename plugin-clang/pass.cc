#include "pass.h"

#include <clang/Basic/CodeGenOptions.h>
#include <llvm/Passes/PassBuilder.h>

#include "compat.h"

#if PERFREGION_NEEDS_PASS_PLUGIN
#include <dlfcn.h>
#include <llvm/Passes/PassPlugin.h>
#endif

namespace perfregion {

namespace {

struct LowerPass : llvm::PassInfoMixin<LowerPass> {
    explicit LowerPass(const LowerOptions &options) : options(options) {}

    static bool isRequired() { return true; }

    llvm::PreservedAnalyses run(llvm::Module &module, llvm::ModuleAnalysisManager &) const {
        return lower(module, options) ? llvm::PreservedAnalyses::none()
                                      : llvm::PreservedAnalyses::all();
    }

    LowerOptions options;
};

void lower_at_pipeline_start(llvm::PassBuilder &builder, const LowerOptions &options) {
    builder.registerPipelineStartEPCallback(
        [options](llvm::ModulePassManager &passes, llvm::OptimizationLevel) {
            passes.addPass(LowerPass(options));
        });
}

// With -save-temps, one process writes bitcode without building a pipeline, and the next optimises
// it without running plugins. Forcing a pipeline on the first would apply sanitizers twice.
void lower_before_writing(llvm::PassBuilder &builder, const LowerOptions &options) {
    builder.getPassInstrumentationCallbacks()->registerBeforeNonSkippedPassCallback(
        [options, done = false](llvm::StringRef, const llvm::Any &unit) mutable {
            // What the first pass runs on is the module.
            if (!std::exchange(done, true))
                lower(*const_cast<llvm::Module *>(llvm::any_cast<const llvm::Module *>(unit)),
                      options);
        });
}

#if PERFREGION_NEEDS_PASS_PLUGIN

std::function<void(llvm::PassBuilder &)> pass_plugin_callback;

void add_callback(clang::CodeGenOptions &generator,
                  std::function<void(llvm::PassBuilder &)> callback) {
    pass_plugin_callback = std::move(callback);
    Dl_info self;
    dladdr(&pass_plugin_callback, &self);
    if (!llvm::is_contained(generator.PassPlugins, self.dli_fname))
        generator.PassPlugins.emplace_back(self.dli_fname);
}

#else

void add_callback(clang::CodeGenOptions &generator,
                  std::function<void(llvm::PassBuilder &)> callback) {
    generator.PassBuilderCallbacks.push_back(std::move(callback));
}

#endif

} // namespace

void schedule_lowering(clang::CodeGenOptions &generator, const LowerOptions &options) {
    auto *schedule = generator.DisableLLVMPasses ? lower_before_writing : lower_at_pipeline_start;
    add_callback(generator, [=](llvm::PassBuilder &builder) { schedule(builder, options); });
}

} // namespace perfregion

#if PERFREGION_NEEDS_PASS_PLUGIN
__attribute__((visibility("default"))) llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
    return {LLVM_PLUGIN_API_VERSION, "perfregion", LLVM_VERSION_STRING,
            [](llvm::PassBuilder &builder) { perfregion::pass_plugin_callback(builder); }};
}
#endif
