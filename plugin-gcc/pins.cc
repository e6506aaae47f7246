#include "pins.h"

#include "gimple-iterator.h"
#include "ssa.h"
#include "tree-cfg.h"

namespace perfregion {
namespace {

#if defined(TARGET_SSE)
bool is_on_x87_stack(tree type) {
    return TYPE_MODE(type) == XFmode && TARGET_80387;
}
#endif

// A disguise ties an asm's output to its input, which GCC can always do only in a register.
bool fits_in_register(tree type) {
    if (VECTOR_TYPE_P(type) || known_le(GET_MODE_SIZE(TYPE_MODE(type)), 2 * UNITS_PER_WORD))
        return true;
#if defined(TARGET_SSE)
    return is_on_x87_stack(type) || (TYPE_MODE(type) == TFmode && TARGET_SSE);
#else
    return false;
#endif
}

// Any register or memory; naming the vector registers spares floating-point values a detour.
std::string constraint_for(tree type) {
    if (INTEGRAL_TYPE_P(type) || POINTER_TYPE_P(type))
        return "g";
#if defined(TARGET_SSE)
    return is_on_x87_stack(type) ? "t" : "xg";
#elif defined(GCC_AARCH64_H)
    return "wg";
#else
    return "g";
#endif
}

bool comes_before(gimple *first, gimple *second) {
    if (gimple_bb(first) != gimple_bb(second))
        return dominated_by_p(CDI_DOMINATORS, gimple_bb(second), gimple_bb(first));
    if (is_a<gphi *>(first) || is_a<gphi *>(second))
        return !is_a<gphi *>(second);
    for (gimple *later = first->next; later; later = later->next)
        if (later == second)
            return true;
    return false;
}

bool is_reached_only_through(use_operand_p use, gimple *place) {
    auto *phi = dyn_cast<gphi *>(USE_STMT(use));
    if (!phi)
        return comes_before(place, USE_STMT(use));
    edge incoming = gimple_phi_arg_edge(phi, PHI_ARG_INDEX_FROM_USE(use));
    return !(incoming->flags & EDGE_ABNORMAL) &&
           dominated_by_p(CDI_DOMINATORS, incoming->src, gimple_bb(place));
}

// Whether `holds` for any of the values that reach `value` through copies and joins.
template <typename Predicate> bool any_source(tree value, Predicate holds) {
    std::set<tree> seen;
    for (std::vector<tree> waiting = {value}; !waiting.empty();) {
        value = waiting.back();
        waiting.pop_back();
        if (!seen.insert(value).second)
            continue;
        gimple *definition = TREE_CODE(value) == SSA_NAME ? SSA_NAME_DEF_STMT(value) : nullptr;
        if (definition && gimple_assign_ssa_name_copy_p(definition))
            waiting.push_back(gimple_assign_rhs1(definition));
        else if (definition && is_a<gphi *>(definition))
            for (unsigned i = 0; i < gimple_phi_num_args(definition); i++)
                waiting.push_back(gimple_phi_arg_def(definition, i));
        else if (holds(value))
            return true;
    }
    return false;
}

// A pin would be a use on the path where it is undefined, and draw a warning.
bool may_be_undefined(tree value) {
    return any_source(value, [](tree source) {
        if (TREE_CODE(source) != SSA_NAME || !SSA_NAME_IS_DEFAULT_DEF(source))
            return false;
        const tree variable = SSA_NAME_VAR(source);
        return !variable || TREE_CODE(variable) != PARM_DECL;
    });
}

// One of several constants, by which GCC tells that a variable was set before it is used.
bool is_flag(tree value) {
    return !any_source(value, [](tree source) { return TREE_CODE(source) != INTEGER_CST; });
}

// A test does no work worth moving, and GCC learns from it: trip counts, and which paths go
// together. Debug statements and asms are left alone so that neither -g nor a pin changes the code.
bool does_work(gimple *user) {
    if (is_gimple_assign(user))
        return TREE_CODE_CLASS(gimple_assign_rhs_code(user)) != tcc_comparison;
    return is_a<gphi *>(user) ||
           (is_gimple_call(user) && !gimple_call_builtin_p(user, BUILT_IN_EXPECT));
}

tree insert_disguise(tree value, gimple_stmt_iterator before) {
    tree copy = make_ssa_name(TYPE_MAIN_VARIANT(TREE_TYPE(value)));
    std::string constraint = "=" + constraint_for(TREE_TYPE(value));
    gasm *pin = make_asm(asm_operand("0", value), asm_operand(constraint.c_str(), copy), false);
    SSA_NAME_DEF_STMT(copy) = pin;
    gsi_insert_before(&before, pin, GSI_SAME_STMT);
    return copy;
}

// With -flto a function from another file may yet turn out to be const.
bool may_be_const(const gcall *call) {
    tree callee = gimple_call_fndecl(call);
    if (!callee || fndecl_built_in_p(callee) || has_attribute(callee, "always_inline"))
        return false;
    return (gimple_call_flags(call) & ECF_CONST) ||
           (flag_lto && DECL_EXTERNAL(callee) && !DECL_ARTIFICIAL(callee));
}

} // namespace

tree asm_operand(const char *constraint, tree value) {
    return build_tree_list(build_tree_list(NULL_TREE, make_string(constraint)), value);
}

gasm *make_asm(tree input, tree output, bool clobbers_memory) {
    vec<tree, va_gc> *inputs = nullptr, *outputs = nullptr, *clobbers = nullptr;
    vec_safe_push(inputs, input);
    if (output)
        vec_safe_push(outputs, output);
    if (clobbers_memory)
        vec_safe_push(clobbers, build_tree_list(NULL_TREE, make_string("memory")));
    gasm *statement = gimple_build_asm_vec("", inputs, outputs, clobbers, nullptr);
    gimple_asm_set_volatile(statement, true);
    return statement;
}

bool is_pin(const gimple *statement) {
    const auto *assembly = dyn_cast<const gasm *>(statement);
    return assembly && !*gimple_asm_string(assembly);
}

bool can_pin(tree value) {
    tree type = TREE_TYPE(value);
    if (virtual_operand_p(value) || SSA_NAME_OCCURS_IN_ABNORMAL_PHI(value) ||
        TYPE_MODE(type) == BLKmode || VECTOR_BOOLEAN_TYPE_P(type))
        return false;
    return !may_be_undefined(value);
}

bool is_available_at(tree value, gimple *place) {
    if (SSA_NAME_IS_DEFAULT_DEF(value))
        return true;
    gimple *definition = SSA_NAME_DEF_STMT(value);
    if (!stmt_ends_bb_p(definition))
        return comes_before(definition, place);
    // A call has no result where its exception lands.
    edge returned = find_fallthru_edge(gimple_bb(definition)->succs);
    return returned && single_pred_p(returned->dest) &&
           dominated_by_p(CDI_DOMINATORS, gimple_bb(place), returned->dest);
}

void require_at(tree value, gimple *place) {
    if (SSA_NAME_IS_DEFAULT_DEF(value) || !is_available_at(value, place))
        return;
    tree input = asm_operand(constraint_for(TREE_TYPE(value)).c_str(), value);
    gimple_stmt_iterator at = gsi_for_stmt(place);
    gsi_insert_before(&at, make_asm(input, NULL_TREE, false), GSI_SAME_STMT);
}

void disguise_at(tree value, gimple *place, const std::function<bool(gimple *)> &chosen) {
    // The barriers already hold what a pointer leads to. A disguise would cost `restrict`,
    // alignment and object sizes, and with them vectorised loops and fortified calls.
    if (POINTER_TYPE_P(TREE_TYPE(value)) || !fits_in_register(TREE_TYPE(value)) || is_flag(value) ||
        !is_available_at(value, place))
        return;
    std::vector<use_operand_p> uses;
    use_operand_p use;
    imm_use_iterator all;
    FOR_EACH_IMM_USE_FAST(use, all, value) {
        if (does_work(USE_STMT(use)) && chosen(USE_STMT(use)) &&
            is_reached_only_through(use, place))
            uses.push_back(use);
    }
    if (uses.empty())
        return;
    gimple_stmt_iterator after = gsi_for_stmt(place);
    gsi_next(&after);
    tree copy = insert_disguise(value, after);
    for (use_operand_p each : uses)
        SET_USE(each, copy);
}

void disguise_constant_call(gimple *statement) {
    auto *call = dyn_cast<gcall *>(statement);
    if (!call || !gimple_call_lhs(call) || !may_be_const(call))
        return;
    tree *first = nullptr;
    for (unsigned i = gimple_call_num_args(call); i-- > 0;) {
        tree argument = gimple_call_arg(call, i);
        bool is_pointer = POINTER_TYPE_P(TREE_TYPE(argument));
        if (is_pointer ? !(gimple_call_flags(call) & ECF_CONST) : TREE_CODE(argument) == SSA_NAME)
            return;
        if (is_gimple_val(argument) && TYPE_MODE(TREE_TYPE(argument)) != BLKmode &&
            fits_in_register(TREE_TYPE(argument)))
            first = gimple_call_arg_ptr(call, i);
    }
    if (!first)
        return;
    *first = insert_disguise(*first, gsi_for_stmt(call));
    update_stmt(call);
}

} // namespace perfregion
