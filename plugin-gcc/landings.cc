#include "landings.h"

#include "hooks.h"

namespace perfregion {
namespace {

bool is_setjmp(const gcall *call) {
    tree callee = gimple_call_fndecl(call);
    if (!callee || !DECL_NAME(callee) || !INTEGRAL_TYPE_P(gimple_call_return_type(call)))
        return false;
    if (fndecl_built_in_p(callee, BUILT_IN_SETJMP))
        return true;
    if (!(gimple_call_flags(call) & ECF_RETURNS_TWICE))
        return false;
    for (const char *name : {"setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "__sigsetjmp_cancel"})
        if (id_equal(DECL_NAME(callee), name))
            return true;
    return false;
}

void take_mark(Code &code, tree mark) {
    tree value = code.load(build_zero_cst(uint64_type_node));
    if_linked(code, Hook::mark, [&] { code.call(value, weak_hook(Hook::mark)); });
    code.add(gimple_build_assign(mark, value));
}

} // namespace

void hook_setjmp(gimple_stmt_iterator &at) {
    auto *call = dyn_cast<gcall *>(gsi_stmt(at));
    if (!call || !is_setjmp(call))
        return;
    Code code(gimple_location(call));
    tree mark = code.temporary(build_qualified_type(uint64_type_node, TYPE_QUAL_VOLATILE));
    TREE_THIS_VOLATILE(mark) = true;
    take_mark(code, mark);

    tree result = code.temporary(gimple_call_return_type(call));
    gcall *copy = as_a<gcall *>(gimple_copy(call));
    gimple_call_set_lhs(copy, result);
    code.add(copy);
    code.if_rarely(result, [&] {
        if_linked(code, Hook::land,
                  [&] { code.call(NULL_TREE, weak_hook(Hook::land), code.load(mark)); });
    });
    if (tree original_result = gimple_call_lhs(call))
        code.add(gimple_build_assign(original_result, result));
    gsi_replace(&at, code.finish(), false);
}

} // namespace perfregion
