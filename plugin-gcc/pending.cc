#include "pending.h"

#include "attribute.h"
#include "frontend.h"
#include "messages.h"

namespace perfregion {
namespace {

struct Pending {
    location_t location;
    std::string name;
    tree in_class; // or null; only ever compared, so the garbage collector need not know
};

std::vector<Pending> pending;

// Takes out the pragmas of this scope that stand before `location`. Going by location ignores the
// templates that are instantiated between a pragma and its function.
std::vector<Pending> take_before(location_t location, tree in_class) {
    auto first = std::stable_partition(pending.begin(), pending.end(), [&](const Pending &pragma) {
        return pragma.in_class != in_class || precedes(location, pragma.location);
    });
    std::vector<Pending> taken(first, pending.end());
    pending.erase(first, pending.end());
    return taken;
}

bool has_member_between(tree type, location_t first, location_t last) {
    for (tree member = TYPE_FIELDS(type); member; member = DECL_CHAIN(member)) {
        location_t location = DECL_SOURCE_LOCATION(member);
        bool written = !DECL_ARTIFICIAL(member) || DECL_IMPLICIT_TYPEDEF_P(member);
        if (written && precedes(first, location) && precedes(location, last))
            return true;
    }
    return false;
}

// The declaration that shows a pragma to be misplaced, or null for one that may be part of a
// function definition.
tree obstacle(tree node) {
    if (TYPE_P(node))
        return COMPLETE_TYPE_P(node) ? TYPE_STUB_DECL(node) : NULL_TREE;
    if (!DECL_P(node) || TREE_CODE(node) == PARM_DECL)
        return NULL_TREE;
    return TREE_CODE(node) == FUNCTION_DECL && is_lambda(node) ? NULL_TREE : node;
}

} // namespace

void mark_next_function(location_t pragma, const std::string &name, const Lookahead &next) {
    if (next.token == Lookahead::unknown && !next.ends_without_body)
        pending.push_back({pragma, name, is_cxx() ? current_class_type : NULL_TREE});
    else
        report(DIAGNOSTIC_NO_FUNCTION, pragma);
}

void apply_pending_to_definition(tree function) {
    if (pending.empty() || !function || TREE_CODE(function) != FUNCTION_DECL)
        return;
    for (const Pending &pragma : take_before(DECL_SOURCE_LOCATION(function), NULL_TREE))
        annotate(function, pragma.name);
}

void apply_pending_to_member(tree function) {
    if (pending.empty() || !is_cxx() || !DECL_LANG_SPECIFIC(function) ||
        DECL_ARTIFICIAL(function) || !DECL_INITIALIZED_IN_CLASS_P(function))
        return;
    tree befriending = DECL_FRIEND_CONTEXT(function);
    tree type = befriending ? befriending : DECL_CONTEXT(function);
    location_t location = DECL_SOURCE_LOCATION(function);
    for (const Pending &pragma : take_before(location, type)) {
        if (has_member_between(type, pragma.location, location))
            report(DIAGNOSTIC_NO_FUNCTION, pragma.location);
        else
            annotate(function, pragma.name);
    }
}

void refuse_pending_before(tree declaration_or_type) {
    if (pending.empty() || current_function_decl || !declaration_or_type)
        return;
    if (tree declaration = obstacle(declaration_or_type))
        for (const Pending &pragma : take_before(DECL_SOURCE_LOCATION(declaration), NULL_TREE))
            report(DIAGNOSTIC_NO_FUNCTION, pragma.location);
}

void refuse_all_pending() {
    for (const Pending &pragma : pending)
        report(DIAGNOSTIC_NO_FUNCTION, pragma.location);
    pending.clear();
}

} // namespace perfregion
