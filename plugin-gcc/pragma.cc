#include "pragma.h"

#include "attribute.h"
#include "frontend.h"
#include "lookahead.h"
#include "messages.h"
#include "options.h"
#include "pending.h"
#include "statements.h"

namespace perfregion {
namespace {

struct Token {
    cpp_ttype type;
    tree value;
    location_t location;

    void advance() { type = pragma_lex(&value, &location); }
};

bool is_string(cpp_ttype type) {
    return type == CPP_STRING || type == CPP_WSTRING || type == CPP_STRING16 ||
           type == CPP_STRING32 || type == CPP_UTF8STRING;
}

// Reads nothing, "name" or ("name"). On success `token` is the end of the line.
bool read_name(location_t pragma, Token &token, std::string &name) {
    auto refuse = [&](diagnostic_id id) {
        report(id, pragma);
        return false;
    };
    token.advance();
    if (token.type == CPP_EOF)
        return true;
    bool parenthesised = token.type == CPP_OPEN_PAREN;
    if (parenthesised)
        token.advance();
    if (!is_string(token.type))
        return refuse(DIAGNOSTIC_PRAGMA_SYNTAX);
    if (token.type != CPP_STRING || !is_region_name(token.value))
        return refuse(DIAGNOSTIC_BAD_NAME);
    name = TREE_STRING_POINTER(token.value);
    token.advance();
    if (parenthesised && token.type != CPP_CLOSE_PAREN)
        return refuse(DIAGNOSTIC_PRAGMA_SYNTAX);
    if (parenthesised)
        token.advance();
    return token.type == CPP_EOF || refuse(DIAGNOSTIC_PRAGMA_SYNTAX);
}

void handle_pragma(cpp_reader *) {
    location_t location = input_location;
    Token token = {};
    std::string name;
    if (!read_name(location, token, name))
        return;
    Lookahead next = look_past_pragma(token.location);
    if (is_cxx() ? at_function_scope_p() : current_function_decl != NULL_TREE)
        mark_next_statement(location, name, next);
    else
        mark_next_function(location, name, next);
}

bool is_word(const cpp_token *token, const char *word) {
    return token->type == CPP_NAME &&
           strcmp(reinterpret_cast<const char *>(NODE_NAME(token->val.node.node)), word) == 0;
}

void (*warn_of_unknown_pragma)(cpp_reader *, location_t);

// Under `off` our pragma comes here too: were it registered, it would change how some code parses.
void handle_unknown_pragma(cpp_reader *reader, location_t location) {
    if (!is_word(cpp_get_token(reader), "perf")) {
        _cpp_backup_tokens(reader, 1);
        if (warn_of_unknown_pragma)
            warn_of_unknown_pragma(reader, location);
        return;
    }
    if (!is_word(cpp_get_token(reader), "region"))
        report(DIAGNOSTIC_UNKNOWN_PRAGMA, location);
}

// The callback would tell the debug information of -g3, which has not been started yet.
void predefine_macros(cpp_callbacks *callbacks) {
    auto on_define = callbacks->define;
    callbacks->define = nullptr;
    cpp_define(parse_in, "__PERFREGION__=1");
    if (options.off)
        cpp_define(parse_in, "PERFREGION_OFF=1");
    callbacks->define = on_define;
}

} // namespace

void register_pragma() {
    cpp_callbacks *callbacks = cpp_get_callbacks(parse_in);
    if (!cpp_get_options(parse_in)->preprocessed)
        predefine_macros(callbacks);
    if (flag_preprocess_only)
        return;
    if (!options.off)
        c_register_pragma("perf", "region", handle_pragma);
    warn_of_unknown_pragma = callbacks->def_pragma;
    callbacks->def_pragma = handle_unknown_pragma;
}

} // namespace perfregion
