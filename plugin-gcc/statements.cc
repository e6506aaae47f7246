#include "statements.h"

#include "attribute.h"
#include "extent.h"
#include "frontend.h"
#include "jumps.h"
#include "messages.h"
#include "names.h"
#include "options.h"
#include "tag.h"

namespace perfregion {
namespace {

struct LoosePragma {
    location_t location;
    Lookahead next;
};

// By the name of the tag, which a coroutine's transformation keeps.
std::map<std::string, LoosePragma> loose_pragmas;

// The functions being parsed that have pragmas, with the number of unnamed ones.
std::map<tree, unsigned> open_functions;

int users_statement_frontiers;

// With -gstatement-frontiers the parser notes where each statement begins, which extent.cc needs.
// If the user did not ask for the notes, GCC drops them when it lowers the function.
void open_current_function() {
    if (open_functions.empty())
        users_statement_frontiers = debug_nonbind_markers_p;
    open_functions.emplace(current_function_decl, 0);
    debug_nonbind_markers_p = true;
    cfun->debug_nonbind_markers = true;
}

std::string key_of(tree tag) {
    return IDENTIFIER_POINTER(DECL_NAME(tag));
}

// Declaring the tag keeps the enclosing block from being merged into its parent, and
// keep_next_level does the same for a block or loop that follows.
void declare(tree tag) {
    tag = is_cxx() ? pushdecl(tag, false) : lang_hooks.decls.pushdecl(tag);
    tree statement = build1_loc(DECL_SOURCE_LOCATION(tag), DECL_EXPR, void_type_node, tag);
    TREE_SIDE_EFFECTS(statement) = true;
    add_stmt(statement);
    if (is_cxx())
        keep_next_level(true);
    else
        keep_next_level();
}

// If `statement` declares a loose tag not yet dealt with, takes its pragma off the books.
bool claim(tree statement, LoosePragma &pragma) {
    if (TREE_CODE(statement) != DECL_EXPR || !is_tag(DECL_EXPR_DECL(statement), Tag::loose))
        return false;
    auto found = loose_pragmas.find(key_of(DECL_EXPR_DECL(statement)));
    if (found == loose_pragmas.end())
        return false;
    pragma = found->second;
    loose_pragmas.erase(found);
    return true;
}

// A template's blocks own no declarations: each instance declares the tag anew, where it stands.
tree make_tagged_block(tree declaration, tree body, tree function, bool is_template) {
    tree loose = DECL_EXPR_DECL(declaration);
    location_t location = DECL_SOURCE_LOCATION(loose);
    if (!is_template)
        return make_block(location, make_tag(region_of(loose), Tag::fixed, function), body);
    set_tag_state(loose, Tag::fixed);
    tree_stmt_iterator start = tsi_start(body);
    tsi_link_before(&start, declaration, TSI_SAME_STMT);
    return make_block(location, NULL_TREE, body);
}

class Tagger {
public:
    Tagger(tree function, bool is_template) : function(function), is_template(is_template) {}

    void run() {
        walk_body(DECL_SAVED_TREE(function), [this](tree &node) { return visit(node); });
        if (!blocks.empty())
            check_jumps(function, blocks);
    }

private:
    bool visit(tree node) {
        LoosePragma pragma = {};
        if (TREE_CODE(node) == STATEMENT_LIST)
            tag_list(node);
        else if (claim(node, pragma)) // a list of one statement is replaced by that statement
            report(missing_statement(), pragma.location);
        return true;
    }

    // Backwards, so that stacked pragmas nest.
    void tag_list(tree list) {
        for (tree_stmt_iterator at = tsi_last(list); !tsi_end_p(at); tsi_prev(&at)) {
            LoosePragma pragma = {};
            if (!claim(tsi_stmt(at), pragma))
                continue;
            if (tree body = take_statement_after(at, pragma.location, pragma.next)) {
                *tsi_stmt_ptr(at) = make_tagged_block(tsi_stmt(at), body, function, is_template);
                blocks.insert(tsi_stmt(at));
            }
        }
    }

    tree function;
    bool is_template;
    std::set<tree> blocks;
};

} // namespace

void mark_next_statement(location_t pragma, const std::string &name, const Lookahead &next) {
    tree function = current_function_decl;
    if (has_attribute(function, "naked"))
        return report(DIAGNOSTIC_NAKED, pragma);
    if (next.token == Lookahead::close_brace || next.token == Lookahead::semicolon ||
        next.token == Lookahead::keyword_else)
        return report(DIAGNOSTIC_NO_STATEMENT, pragma);

    open_current_function();
    Region region = {name, default_name(function), pragma, !name.empty(), false};
    if (!region.named)
        region.name = region.function + "#" + std::to_string(++open_functions[function]);
    if (!plugin_options_exclude(&options, region.name.c_str()))
        keep_every_call(function);
    tree tag = make_tag(region, Tag::loose, function);
    loose_pragmas[key_of(tag)] = {pragma, next};
    declare(tag);
}

void tag_statements(tree function, bool is_template) {
    if (!loose_pragmas.empty())
        Tagger(function, is_template).run();
}

void close_statements(tree function) {
    if (open_functions.erase(function) && open_functions.empty())
        debug_nonbind_markers_p = users_statement_frontiers;
}

void refuse_loose_statements() {
    if (!seen_error())
        for (const auto &[tag, pragma] : loose_pragmas)
            report(DIAGNOSTIC_NOT_APPLIED, pragma.location);
}

} // namespace perfregion
