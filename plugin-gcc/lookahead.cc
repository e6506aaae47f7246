// GCC installs no header for its parsers. The first members of their structures, unchanged since
// GCC 4, are mirrored here and checked against what pragma_lex saw. If the check fails the answer
// is "unknown", which makes a few rare cases errors, and nothing wrong.
#include "lookahead.h"

#include "frontend.h"

struct c_parser;
struct c_token {
    unsigned char type, id_kind, keyword, pragma_kind;
    location_t location;
};

WEAK c_token *c_parser_peek_token(c_parser *);
WEAK c_token *c_parser_peek_2nd_token(c_parser *);
WEAK void gt_ggc_mx_c_parser(void *);
WEAK void gt_ggc_mx_cp_parser(void *);
extern WEAK const ggc_root_tab gt_ggc_r_gt_c_c_parser_h[];
extern WEAK const ggc_root_tab gt_ggc_r_gt_cp_parser_h[];

namespace perfregion {
namespace {

struct CxxToken {
    unsigned char type, keyword, flags, bits;
    location_t location;
    void *value;
};

struct CxxLexer {
    void *buffer;
    const CxxToken *end, *next;
};

struct CxxParser {
    const CxxLexer *lexer;
};

// The parser is a static variable, but the garbage collector knows where.
void *find_parser(const ggc_root_tab *roots, gt_pointer_walker marker) {
    for (; roots && roots->base; roots++)
        if (roots->cb == marker)
            return *static_cast<void **>(roots->base);
    return nullptr;
}

template <typename Token> auto classify(const Token &token) {
    switch (token.type) {
    case CPP_OPEN_BRACE:
        return Lookahead::open_brace;
    case CPP_CLOSE_BRACE:
        return Lookahead::close_brace;
    case CPP_SEMICOLON:
        return Lookahead::semicolon;
    case CPP_KEYWORD:
        if (token.keyword == RID_NAMESPACE)
            return Lookahead::keyword_namespace;
        return token.keyword == RID_ELSE ? Lookahead::keyword_else : Lookahead::unknown;
    default:
        return Lookahead::unknown;
    }
}

Lookahead look_in_c(location_t end_of_line) {
    auto *parser =
        static_cast<c_parser *>(find_parser(gt_ggc_r_gt_c_c_parser_h, gt_ggc_mx_c_parser));
    c_token *end = parser ? c_parser_peek_token(parser) : nullptr;
    if (!end || end->type != CPP_PRAGMA_EOL || end->location != end_of_line)
        return {};
    end->type = CPP_SEMICOLON; // the parser refuses to look past the end of a pragma
    const c_token *next = c_parser_peek_2nd_token(parser);
    end->type = CPP_PRAGMA_EOL;
    return {classify(*next), 0, false};
}

bool ends_without_body(const CxxToken *token, const CxxToken *end) {
    while (token != end && token->type != CPP_OPEN_BRACE && token->type != CPP_SEMICOLON)
        token++;
    return token == end || token->type == CPP_SEMICOLON;
}

// C++ is split into tokens before it is parsed.
Lookahead look_in_cxx(location_t end_of_line) {
    auto *parser =
        static_cast<CxxParser *>(find_parser(gt_ggc_r_gt_cp_parser_h, gt_ggc_mx_cp_parser));
    if (!parser)
        return {};
    const CxxToken *token = parser->lexer->next, *end = parser->lexer->end;
    if (token->type != CPP_PRAGMA_EOL || token->location != end_of_line)
        return {};
    unsigned other_pragmas = 0;
    for (token++; token < end && token->type == CPP_PRAGMA; token++, other_pragmas++)
        while (token < end && token->type != CPP_PRAGMA_EOL)
            token++;
    if (token >= end)
        return {};
    return {classify(*token), other_pragmas, ends_without_body(token, end)};
}

} // namespace

Lookahead look_past_pragma(location_t end_of_line) {
    return is_cxx() ? look_in_cxx(end_of_line) : look_in_c(end_of_line);
}

} // namespace perfregion
