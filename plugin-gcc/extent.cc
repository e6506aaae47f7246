#include "extent.h"

#include "frontend.h"

namespace perfregion {
namespace {

using Trees = std::vector<tree>;

bool is_frontier(tree node) {
    return TREE_CODE(node) == DEBUG_BEGIN_STMT;
}

tree unwrapped(tree node) {
    return TREE_CODE(node) == CLEANUP_POINT_EXPR ? TREE_OPERAND(node, 0) : node;
}

// Whether the tree stands for something the user wrote, rather than preparing for it.
bool is_substance(tree node) {
    node = unwrapped(node);
    if (TREE_CODE(node) == DECL_EXPR) {
        tree declared = DECL_EXPR_DECL(node);
        return !DECL_ARTIFICIAL(declared) || (is_cxx() && VAR_P(declared));
    }
    return !is_frontier(node) && TREE_CODE(node) != PREDICT_EXPR && TREE_CODE(node) != TAG_DEFN;
}

// In C++ every statement and every pragma starts with a frontier.
Trees cxx_statement(tree_stmt_iterator at, unsigned other_pragmas) {
    Trees trees;
    unsigned frontiers = 0;
    bool started = false;
    for (; !tsi_end_p(at); tsi_next(&at)) {
        if (is_frontier(tsi_stmt(at)) && (started || frontiers++ > other_pragmas))
            break;
        trees.push_back(tsi_stmt(at));
        started |= is_substance(tsi_stmt(at));
    }
    return trees;
}

// Before C99 a `for` has no scope, and its first clause is a separate tree in front of it.
bool is_loop_of(tree first_clause, tree node) {
    return !flag_isoc99 && TREE_CODE(node) == FOR_STMT && EXPR_HAS_LOCATION(first_clause) &&
           !precedes(EXPR_LOCATION(first_clause), EXPR_LOCATION(node));
}

// In C a block starts with no frontier, but a statement has only one tree of substance.
Trees c_statement(tree_stmt_iterator at) {
    Trees trees;
    unsigned frontiers = 0;
    for (; !tsi_end_p(at) && (trees.empty() || !is_substance(trees.back())); tsi_next(&at)) {
        if (is_frontier(tsi_stmt(at)) && frontiers++)
            return trees;
        trees.push_back(tsi_stmt(at));
    }
    if (!tsi_end_p(at) && is_loop_of(trees.back(), tsi_stmt(at)))
        trees.push_back(tsi_stmt(at));
    return trees;
}

bool is_declaration(tree node) {
    tree_code code = TREE_CODE(unwrapped(node));
    return code == DECL_EXPR || code == USING_STMT || code == STATIC_ASSERT || code == CLEANUP_STMT;
}

// Whether it ends a ({ ... }) that has a value.
bool gives_value(tree node) {
    if (!is_cxx())
        return TREE_CODE(node) == MODIFY_EXPR && VOID_TYPE_P(TREE_TYPE(node)) &&
               VAR_P(TREE_OPERAND(node, 0)) && DECL_ARTIFICIAL(TREE_OPERAND(node, 0));
    if (TREE_CODE(node) == EXPR_STMT && EXPR_STMT_STMT_EXPR_RESULT(node)) { // in a template
        tree type = TREE_TYPE(EXPR_STMT_EXPR(node));
        return !type || !VOID_TYPE_P(type);
    }
    return TREE_TYPE(node) && !VOID_TYPE_P(TREE_TYPE(node));
}

// DIAGNOSTIC_COUNT if there is nothing wrong.
diagnostic_id find_fault(const Trees &trees, const Lookahead &next) {
    auto first = std::find_if(trees.begin(), trees.end(), is_substance);
    if (first == trees.end()) {
        if (trees.empty())
            return missing_statement();
        // A template keeps nothing of `{}`.
        return next.token == Lookahead::open_brace ? DIAGNOSTIC_COUNT
                                                   : DIAGNOSTIC_BEFORE_DECLARATION;
    }
    if (TREE_CODE(*first) == LABEL_EXPR || TREE_CODE(*first) == CASE_LABEL_EXPR)
        return DIAGNOSTIC_BEFORE_LABEL;
    if (is_declaration(*first))
        return DIAGNOSTIC_BEFORE_DECLARATION;
    return gives_value(trees.back()) ? DIAGNOSTIC_STATEMENT_VALUE : DIAGNOSTIC_COUNT;
}

} // namespace

diagnostic_id missing_statement() {
    // The lookahead has already caught a `}`.
    return !is_cxx() && c_takes_pragma_for_statement ? DIAGNOSTIC_NEEDS_BRACES
                                                     : DIAGNOSTIC_NO_STATEMENT;
}

tree take_statement_after(tree_stmt_iterator tag, location_t pragma, const Lookahead &next) {
    tree_stmt_iterator at = tag;
    tsi_next(&at);
    Trees trees = is_cxx() ? cxx_statement(at, next.other_pragmas) : c_statement(at);
    diagnostic_id fault = find_fault(trees, next);
    if (fault != DIAGNOSTIC_COUNT) {
        report(fault, pragma);
        return NULL_TREE;
    }
    tree body = alloc_stmt_list();
    for (tree node : trees) {
        tsi_delink(&at);
        append_to_statement_list_force(node, &body);
    }
    return body;
}

} // namespace perfregion
