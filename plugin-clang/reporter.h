// Diagnostics in Clang's own style.
#ifndef PERFREGION_PLUGIN_CLANG_REPORTER_H
#define PERFREGION_PLUGIN_CLANG_REPORTER_H

#include <clang/Basic/Diagnostic.h>

#include <set>

#include "plugin/diagnostics.h"

namespace perfregion {

// A template meets the plugin once for each instantiation, but is reported on only once.
class Reporter {
public:
    explicit Reporter(clang::DiagnosticsEngine &engine) : engine(engine) {}

    // `culprit`, if given, is what stands in the annotation's way.
    void error(diagnostic_id id, clang::SourceLocation annotation,
               clang::SourceLocation culprit = {}, llvm::StringRef culprit_note = {}) {
        if (!is_new(annotation, diagnostic_message(id)))
            return;
        unsigned before = engine.getNumErrors();
        error(diagnostic_message(id), annotation);
        own_errors += engine.getNumErrors() - before;
        emit(clang::DiagnosticsEngine::Note, annotation, diagnostic_hint(id));
        if (culprit.isValid())
            emit(clang::DiagnosticsEngine::Note, culprit, culprit_note);
    }

    void error(llvm::StringRef text, clang::SourceLocation where = {}) {
        emit(clang::DiagnosticsEngine::Error, where, text);
    }

    void warning(llvm::StringRef text, clang::SourceLocation where = {}) {
        emit(clang::DiagnosticsEngine::Warning, where, text);
    }

    void note(const std::string &text, clang::SourceLocation where) {
        if (!is_new(where, text))
            return;
        // Clang would take it for part of the last warning, and hide it if that one was hidden.
        engine.setLastDiagnosticIgnored(false);
        emit(clang::DiagnosticsEngine::Note, where, text);
    }

    // Clang drops code that it rejects, and with it the targets of annotations.
    bool code_was_rejected() const { return engine.getNumErrors() > own_errors; }

private:
    bool is_new(clang::SourceLocation where, const std::string &text) {
        return said.emplace(where, text).second;
    }

    void emit(clang::DiagnosticsEngine::Level level, clang::SourceLocation where,
              llvm::StringRef text) {
        engine.Report(where, engine.getCustomDiagID(level, "%0")) << text;
    }

    clang::DiagnosticsEngine &engine;
    std::set<std::pair<clang::SourceLocation, std::string>> said;
    unsigned own_errors = 0;
};

} // namespace perfregion

#endif
