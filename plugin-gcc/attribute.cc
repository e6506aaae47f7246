#include "attribute.h"

#include "frontend.h"
#include "messages.h"
#include "options.h"
#include "tag.h"

namespace perfregion {
namespace {

// Both spellings and the pragma are stored as this one, which GCC merges across declarations.
constexpr char stored_attribute[] = "perf_region";
// Tells an attribute repeated after the body from one that comes only there.
constexpr char honoured_attribute[] = "perf honoured";

bool any_annotation;

void refuse_annotation(tree function, diagnostic_id id, location_t location) {
    report(id, location);
    DECL_ATTRIBUTES(function) =
        remove_attribute(stored_attribute, copy_list(DECL_ATTRIBUTES(function)));
}

// The one name that the function was given, or "".
std::string agreed_name(tree function, location_t location) {
    std::string name;
    for (tree found = lookup_attribute(stored_attribute, DECL_ATTRIBUTES(function)); found;
         found = lookup_attribute(stored_attribute, TREE_CHAIN(found))) {
        if (!TREE_VALUE(found))
            continue;
        const char *given = TREE_STRING_POINTER(TREE_VALUE(TREE_VALUE(found)));
        if (!name.empty() && name != given) {
            refuse_annotation(function, DIAGNOSTIC_CONFLICTING_NAMES, location);
            break;
        }
        name = given;
    }
    return name;
}

tree handle_attribute(tree *node, tree name, tree arguments, int flags, bool *leave_out) {
    *leave_out = true;
    if (options.off)
        return NULL_TREE;
    // In `int *__attribute__((perf_region)) f()`, it first meets the pointer type.
    if (!DECL_P(*node) && (flags & (ATTR_FLAG_DECL_NEXT | ATTR_FLAG_FUNCTION_NEXT)))
        return tree_cons(name, arguments, NULL_TREE);

    tree given = arguments ? tree_strip_any_location_wrapper(TREE_VALUE(arguments)) : NULL_TREE;
    if (TREE_CODE(*node) != FUNCTION_DECL)
        report(DIAGNOSTIC_NOT_A_FUNCTION,
               DECL_P(*node) ? DECL_SOURCE_LOCATION(*node) : input_location);
    else if (given && (TREE_CHAIN(arguments) || !is_region_name(given)))
        report(DIAGNOSTIC_BAD_NAME, DECL_SOURCE_LOCATION(*node));
    else
        annotate(*node, given ? TREE_STRING_POINTER(given) : "");
    return NULL_TREE;
}

attribute_spec specification(const char *name) {
    attribute_spec spec = {};
    spec.name = name;
    spec.max_length = -1;
    spec.handler = handle_attribute;
    return spec;
}

} // namespace

void register_attributes() {
    static const attribute_spec unscoped = specification(stored_attribute);
    register_attribute(&unscoped);
    register_scoped_attribute("perf", specification("region"));
}

bool is_region_name(tree string) {
    if (TREE_CODE(string) != STRING_CST)
        return false;
    if (TREE_TYPE(string) && TYPE_MAIN_VARIANT(TREE_TYPE(TREE_TYPE(string))) != char_type_node)
        return false;
    size_t length = strlen(TREE_STRING_POINTER(string));
    return length > 0 && length + 1 == size_t(TREE_STRING_LENGTH(string));
}

bool is_annotated(tree function) {
    return has_attribute(function, stored_attribute);
}

void annotate(tree function, const std::string &name) {
    any_annotation = true;
    add_attribute(function, stored_attribute,
                  name.empty() ? NULL_TREE : build_tree_list(NULL_TREE, make_string(name)));
}

Annotation annotation_of_definition(tree function) {
    // An instance copies its template's attributes when it is first named, which may be before the
    // template's definition adds ours.
    tree source = is_annotated(function) ? function : as_written(function);
    if (!is_annotated(source))
        return {false, ""};
    add_attribute(function, honoured_attribute);
    return {true, agreed_name(source, DECL_SOURCE_LOCATION(function))};
}

void check_declaration(tree declaration) {
    if (TREE_CODE(declaration) != FUNCTION_DECL || !is_annotated(declaration))
        return;
    agreed_name(declaration, input_location);
    keep_every_call(declaration);
    if (!is_annotated(declaration) || has_attribute(declaration, honoured_attribute))
        return;
    if (DECL_SAVED_TREE(declaration) && declaration != current_function_decl)
        refuse_annotation(declaration, DIAGNOSTIC_AFTER_DEFINITION, input_location);
    else if (has_attribute(declaration, "alias") || has_attribute(declaration, "ifunc"))
        refuse_annotation(declaration, DIAGNOSTIC_NOT_APPLIED, DECL_SOURCE_LOCATION(declaration));
}

void check_members(tree type) {
    if (!any_annotation || !is_cxx() || !type || !CLASS_TYPE_P(type) || processing_template_decl)
        return;
    for (tree member = TYPE_FIELDS(type); member; member = DECL_CHAIN(member))
        if (TREE_CODE(member) == FUNCTION_DECL && !DECL_CLONED_FUNCTION_P(member) &&
            is_annotated(member) && trivial_fn_p(member))
            refuse_annotation(member, DIAGNOSTIC_NOT_APPLIED, DECL_SOURCE_LOCATION(member));
}

void keep_every_call(tree function) {
    TREE_READONLY(function) = false;
    DECL_PURE_P(function) = false;
}

} // namespace perfregion
