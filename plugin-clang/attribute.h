// __attribute__((perf_region)) and [[perf::region]], and how declarations remember annotations.
#ifndef PERFREGION_PLUGIN_CLANG_ATTRIBUTE_H
#define PERFREGION_PLUGIN_CLANG_ATTRIBUTE_H

#include "pragma.h"

namespace clang {
class Decl;
class FunctionDecl;
class ParsedAttr;
class SwiftAttrAttr;
} // namespace clang

namespace perfregion {

// Text kept on a declaration. It follows the declaration into instantiations and precompiled
// headers, and has no effect on the code.
struct Memo {
    llvm::StringRef text;
    clang::SourceRange range;
};

void add_memo(clang::Decl &declaration, llvm::StringRef topic, const Memo &memo);
llvm::SmallVector<Memo, 1> find_memos(const clang::Decl &declaration, llvm::StringRef topic);

struct Annotation {
    llvm::StringRef name; // empty if none was given
    clang::SourceLocation location;
};

// What this declaration, an earlier one or its template says. A name outranks the lack of one.
std::optional<Annotation> find_annotation(const clang::FunctionDecl &function);

// The annotations of functions in the compilation under way.
class Attributes {
public:
    Attributes(clang::Preprocessor &preprocessor, Reporter &reporter);
    ~Attributes();
    Attributes(const Attributes &) = delete;
    Attributes &operator=(const Attributes &) = delete;

    // Must be shown every token that the parser gets.
    void watch(const clang::Token &token) {
        if (keyword.isValid() || token.is(clang::tok::identifier))
            collect_arguments(token);
    }

    void annotate(clang::FunctionDecl &function, const Annotation &annotation);
    bool any() const { return !annotated.empty(); }

    // Reports what shows only when all declarations of a function are known.
    void check_declarations() const;

    // Call it when no more declarations can come, and before a precompiled header is written.
    void attach_held_memos();

private:
    class Handler;
    friend void add_memo(clang::Decl &, llvm::StringRef, const Memo &);
    friend llvm::SmallVector<Memo, 1> find_memos(const clang::Decl &, llvm::StringRef);

    void collect_arguments(const clang::Token &token);
    std::optional<std::string> name_of(const clang::ParsedAttr &attribute) const;
    void check(const clang::FunctionDecl &function, const Annotation &annotation) const;

    // Clang's registry of attributes is global. Building a module nests compilations.
    static Attributes *current;
    Attributes *outer;

    clang::Preprocessor &preprocessor;
    Reporter &reporter;
    std::vector<std::pair<const clang::FunctionDecl *, Annotation>> annotated;

    // Clang refuses to make versions of a function that has almost any attribute, and a later
    // declaration can ask for versions. So only templates and lambdas get their memos at once.
    llvm::DenseMap<clang::Decl *, std::vector<clang::SwiftAttrAttr *>> held_memos;

    // Clang skips the arguments of a plugin's [[attribute]], so they are read from the tokens.
    clang::SourceLocation keyword; // whose arguments are being read
    llvm::DenseMap<clang::SourceLocation, std::vector<clang::Token>> arguments;
};

} // namespace perfregion

#endif
