#include "tag.h"

namespace perfregion {
namespace {

const char *attribute_name(Tag state) {
    constexpr const char *names[] = {"perf loose", "perf fixed", "perf task", "perf suspension"};
    return names[int(state)];
}

tree description(tree tag) {
    tree loose = lookup_attribute(attribute_name(Tag::loose), DECL_ATTRIBUTES(tag));
    return loose ? loose : lookup_attribute(attribute_name(Tag::fixed), DECL_ATTRIBUTES(tag));
}

} // namespace

void add_attribute(tree declaration, const char *name, tree arguments) {
    DECL_ATTRIBUTES(declaration) =
        tree_cons(get_identifier(name), arguments, DECL_ATTRIBUTES(declaration));
}

tree make_tag(const Region &region, Tag state, tree function) {
    static unsigned made;
    std::string name = "__perf_region_" + std::to_string(made++);
    tree tag =
        build_decl(region.location, TYPE_DECL, get_identifier(name.c_str()), integer_type_node);
    DECL_CONTEXT(tag) = function;
    DECL_IGNORED_P(tag) = true;
    TREE_USED(tag) = true;
    add_attribute(tag, "unused");

    tree fields = NULL_TREE;
    for (tree field : {make_string(region.name), make_string(region.function),
                       build_int_cst(integer_type_node, region.named),
                       build_int_cst(integer_type_node, region.whole_function)})
        fields = tree_cons(NULL_TREE, field, fields);
    add_attribute(tag, attribute_name(state), nreverse(fields));
    return tag;
}

Region region_of(tree tag) {
    auto field = [&](int index) {
        return TREE_VALUE(chain_index(index, TREE_VALUE(description(tag))));
    };
    return {TREE_STRING_POINTER(field(0)), TREE_STRING_POINTER(field(1)), DECL_SOURCE_LOCATION(tag),
            integer_onep(field(2)), integer_onep(field(3))};
}

void set_tag_state(tree tag, Tag state) {
    TREE_PURPOSE(description(tag)) = get_identifier(attribute_name(state));
}

bool is_tag(const_tree declaration, Tag state) {
    return TREE_CODE(declaration) == TYPE_DECL && has_attribute(declaration, attribute_name(state));
}

tree find_tag(tree declarations, Tag state) {
    while (declarations && !is_tag(declarations, state))
        declarations = DECL_CHAIN(declarations);
    return declarations;
}

tree make_block(location_t location, tree declarations, tree body) {
    tree block = build3_loc(location, BIND_EXPR, void_type_node, declarations, body, NULL_TREE);
    TREE_SIDE_EFFECTS(block) = true;
    return block;
}

} // namespace perfregion
