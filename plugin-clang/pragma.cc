#include "pragma.h"

#include <clang/Lex/LiteralSupport.h>
#include <clang/Lex/Preprocessor.h>

namespace perfregion {

namespace tok = clang::tok;
using clang::SourceLocation;
using clang::Token;

std::optional<std::string> name_from_tokens(llvm::ArrayRef<Token> tokens,
                                            clang::Preprocessor &preprocessor) {
    auto is_narrow = [](const Token &token) {
        return token.isOneOf(tok::string_literal, tok::utf8_string_literal) && !token.hasUDSuffix();
    };
    if (tokens.empty() || !llvm::all_of(tokens, is_narrow))
        return std::nullopt;
    clang::StringLiteralParser literal(tokens, preprocessor);
    if (literal.hadError || literal.GetString().empty() || literal.GetString().contains('\0'))
        return std::nullopt;
    return literal.GetString().str();
}

// Takes all of `#pragma perf`, since Clang passes over an unknown pragma in silence.
class Pragmas::Handler : public clang::PragmaHandler {
public:
    explicit Handler(Pragmas &owner) : PragmaHandler("perf"), owner(owner) {}

    void HandlePragma(clang::Preprocessor &lexer, clang::PragmaIntroducer introducer,
                      Token &token) override {
        llvm::SmallVector<Token, 4> tokens;
        for (lexer.LexUnexpandedToken(token); token.isNot(tok::eod);
             lexer.LexUnexpandedToken(token))
            tokens.push_back(token);
        owner.parse(introducer.Loc, tokens);
    }

private:
    Pragmas &owner;
};

Pragmas::Pragmas(clang::Preprocessor &preprocessor, Reporter &reporter)
    : preprocessor(preprocessor), reporter(reporter) {
    preprocessor.AddPragmaHandler(std::make_unique<Handler>(*this).release());
}

void Pragmas::parse(SourceLocation location, llvm::ArrayRef<Token> tokens) {
    if (tokens.empty() || tokens[0].isNot(tok::identifier) ||
        !tokens[0].getIdentifierInfo()->isStr("region"))
        return reporter.error(DIAGNOSTIC_UNKNOWN_PRAGMA, location);
    tokens = tokens.drop_front();

    std::optional<std::string> name = "";
    if (!tokens.empty()) {
        if (tokens.front().is(tok::l_paren) && tokens.back().is(tok::r_paren))
            tokens = tokens.drop_front().drop_back();
        else if (!llvm::all_of(tokens, [](const Token &token) { return token.isLiteral(); }))
            return reporter.error(DIAGNOSTIC_PRAGMA_SYNTAX, location);
        name = name_from_tokens(tokens, preprocessor);
    }
    if (!name)
        return reporter.error(DIAGNOSTIC_BAD_NAME, location);
    pragmas.push_back({pragmas.size(), location, *name});
    waiting.push_back(&pragmas.back());
}

// Whether the target starts at a prefix or after it depends on its kind, so both are recorded.
void Pragmas::follow(const Token &token) {
    bool started_at_bracket = position == Position::after_bracket && token.isNot(tok::l_square);
    if (!started_at_bracket) {
        before[token.getLocation()].append(waiting);
        for (Pragma *pragma : waiting)
            pragma->next_token = token.getKind();
    }
    if (started_at_bracket || !step_over(token)) {
        waiting.clear();
        position = Position::start;
    }
}

// Returns whether the token is part of a prefix.
bool Pragmas::step_over(const Token &token) {
    switch (position) {
    case Position::after_bracket:
        position = Position::in_attribute;
        open_brackets = 2;
        return true;
    case Position::in_attribute:
        open_brackets += token.isOneOf(tok::l_paren, tok::l_square);
        open_brackets -= token.isOneOf(tok::r_paren, tok::r_square);
        if (open_brackets == 0)
            position = Position::start;
        return true;
    case Position::in_openmp:
        if (token.is(tok::annot_pragma_openmp_end))
            position = Position::start;
        return true;
    case Position::after_extern:
        position = Position::start;
        return token.is(tok::string_literal);
    case Position::start:
        break;
    }
    open_brackets = 0;
    if (token.is(tok::l_square))
        position = Position::after_bracket;
    else if (token.is(tok::kw___attribute))
        position = Position::in_attribute;
    else if (token.is(tok::annot_pragma_openmp))
        position = Position::in_openmp;
    else if (token.is(tok::kw_extern))
        position = Position::after_extern;
    return position != Position::start || token.isAnnotation() ||
           token.isOneOf(tok::kw___extension__, tok::kw_export);
}

llvm::SmallVector<const Pragma *, 1> Pragmas::claim(SourceLocation start) {
    llvm::SmallVector<const Pragma *, 1> taken;
    for (Pragma *pragma : before.lookup(start))
        if (!std::exchange(pragma->claimed, true))
            taken.push_back(pragma);
    claimed += taken.size();
    return taken;
}

void Pragmas::add_scope(clang::SourceRange range, bool is_function) {
    if (any_unclaimed() && range.isValid())
        scopes.push_back({range, is_function});
}

bool Pragmas::is_in_function(SourceLocation location) const {
    const clang::SourceManager &sources = preprocessor.getSourceManager();
    const Scope *innermost = nullptr;
    for (const Scope &scope : scopes) {
        SourceLocation begin = scope.range.getBegin();
        if (sources.isPointWithin(location, begin, scope.range.getEnd()) &&
            (!innermost || sources.isBeforeInTranslationUnit(innermost->range.getBegin(), begin)))
            innermost = &scope;
    }
    return innermost && innermost->is_function;
}

void Pragmas::report_unclaimed() const {
    for (const Pragma &pragma : pragmas) {
        if (pragma.claimed)
            continue;
        if (!is_in_function(pragma.location))
            reporter.error(DIAGNOSTIC_NO_FUNCTION, pragma.location);
        else if (pragma.next_token == tok::r_brace || pragma.next_token == tok::kw_else)
            reporter.error(DIAGNOSTIC_NO_STATEMENT, pragma.location);
        else
            reporter.error(DIAGNOSTIC_NOT_APPLIED, pragma.location);
    }
}

} // namespace perfregion
