// #pragma perf region.
//
// The parser never sees it, so it cannot change how the code around it is parsed or warned about.
// Instead a pragma remembers where the tokens after it lie, and the statement or function that
// starts there claims it.
#ifndef PERFREGION_PLUGIN_CLANG_PRAGMA_H
#define PERFREGION_PLUGIN_CLANG_PRAGMA_H

#include <clang/Lex/Token.h>
#include <llvm/ADT/DenseMap.h>

#include <deque>
#include <optional>

#include "reporter.h"

namespace clang {
class Preprocessor;
}

namespace perfregion {

// The text of string literals that make a valid name.
std::optional<std::string> name_from_tokens(llvm::ArrayRef<clang::Token> tokens,
                                            clang::Preprocessor &preprocessor);

struct Pragma {
    size_t index; // in source order
    clang::SourceLocation location;
    std::string name; // empty if none was given
    clang::tok::TokenKind next_token = clang::tok::eof;
    bool claimed = false;
};

class Pragmas {
public:
    Pragmas(clang::Preprocessor &preprocessor, Reporter &reporter);

    // Must be shown every token that the parser gets.
    void watch(const clang::Token &token) {
        if (!waiting.empty())
            follow(token);
    }

    // Takes the unclaimed pragmas that stand before the token at `start`, in source order.
    llvm::SmallVector<const Pragma *, 1> claim(clang::SourceLocation start);

    bool any() const { return !pragmas.empty(); }
    bool any_unclaimed() const { return claimed < pragmas.size(); }

    // Tells report_unclaimed() which ranges hold statements, and which hold members.
    void add_scope(clang::SourceRange range, bool is_function);
    void report_unclaimed() const;

private:
    class Handler;

    // Attributes and other pragmas may come between a pragma and its target.
    enum class Position { start, after_bracket, after_extern, in_attribute, in_openmp };

    struct Scope {
        clang::SourceRange range;
        bool is_function;
    };

    void parse(clang::SourceLocation location, llvm::ArrayRef<clang::Token> tokens);
    void follow(const clang::Token &token);
    bool step_over(const clang::Token &token);
    bool is_in_function(clang::SourceLocation location) const;

    clang::Preprocessor &preprocessor;
    Reporter &reporter;
    std::deque<Pragma> pragmas;
    size_t claimed = 0;
    llvm::DenseMap<clang::SourceLocation, llvm::SmallVector<Pragma *, 1>> before;
    llvm::SmallVector<Pragma *, 2> waiting;
    Position position = Position::start;
    unsigned open_brackets = 0;
    std::vector<Scope> scopes;
};

} // namespace perfregion

#endif
