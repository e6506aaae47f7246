#include "exits.h"

#include "gimple-low.h"

namespace perfregion {
namespace {

// Sends each return, tail call and goto that leaves a body to a new label instead. Gives, for each
// such label, the label's statement followed by those that complete the jump.
class Diverter {
public:
    explicit Diverter(Code &temporaries) : temporaries(temporaries) {}

    std::vector<gimple_seq> run(gimple_seq *body) {
        walk_statements(body, [this](gimple_stmt_iterator &at) {
            if (auto *label = dyn_cast<glabel *>(gsi_stmt(at)))
                labels_inside.insert(gimple_label_label(label));
            return true;
        });
        walk_statements(body, [this](gimple_stmt_iterator &at) {
            divert(at);
            return true;
        });
        return detours;
    }

private:
    void divert(gimple_stmt_iterator &at) {
        gimple *statement = gsi_stmt(at);
        if (auto *jump = dyn_cast<ggoto *>(statement)) {
            gimple_goto_set_dest(jump, instead_of(gimple_goto_dest(jump)));
        } else if (auto *test = dyn_cast<gcond *>(statement)) {
            gimple_cond_set_true_label(test, instead_of(gimple_cond_true_label(test)));
            gimple_cond_set_false_label(test, instead_of(gimple_cond_false_label(test)));
        } else if (auto *leave = dyn_cast<greturn *>(statement)) {
            tree &label = diverted[gimple_return_retval(leave)];
            if (!label)
                label = add_detour(gimple_copy(leave));
            replace_with_goto(at, label);
        } else if (auto *call = dyn_cast<gcall *>(statement)) {
            if (gimple_call_must_tail_p(call))
                divert_tail_call(at, call);
        }
    }

    tree instead_of(tree target) {
        if (TREE_CODE(target) != LABEL_DECL || labels_inside.count(target))
            return target;
        tree &label = diverted[target];
        if (!label)
            label = add_detour(gimple_build_goto(target));
        return label;
    }

    // Nothing may come between such a call and its return, so the region closes before it.
    void divert_tail_call(gimple_stmt_iterator &at, gcall *call) {
        for (unsigned i = 0; i < gimple_call_num_args(call); i++) {
            tree argument = gimple_call_arg(call, i);
            if (is_gimple_reg_type(TREE_TYPE(argument)))
                continue;
            tree copy = temporaries.temporary(TREE_TYPE(argument)); // outlives the body's scopes
            gsi_insert_before(&at, gimple_build_assign(copy, argument), GSI_SAME_STMT);
            gimple_call_set_arg(call, i, copy);
        }
        tree label = add_detour(gimple_copy(call));
        gimple_stmt_iterator next = at;
        for (gsi_next(&next); !gsi_end_p(next) && !ends_in_return(detours.back());) {
            gimple_seq_add_stmt_without_update(&detours.back(), gimple_copy(gsi_stmt(next)));
            gsi_remove(&next, true);
        }
        if (!ends_in_return(detours.back()))
            gimple_seq_add_stmt(&detours.back(), gimple_build_return(NULL_TREE));
        replace_with_goto(at, label);
    }

    static bool ends_in_return(gimple_seq sequence) {
        return is_a<greturn *>(gimple_seq_last_stmt(sequence));
    }

    tree add_detour(gimple *onward) {
        tree label = create_artificial_label(gimple_location(onward));
        gimple_seq detour = gimple_seq_alloc_with_stmt(gimple_build_label(label));
        gimple_seq_add_stmt_without_update(&detour, onward);
        detours.push_back(detour);
        return label;
    }

    static void replace_with_goto(gimple_stmt_iterator &at, tree label) {
        gimple *jump = gimple_build_goto(label);
        gimple_set_location(jump, gimple_location(gsi_stmt(at)));
        gsi_insert_before(&at, jump, GSI_SAME_STMT);
        gimple_stmt_iterator old = at;
        gsi_prev(&at);
        gsi_remove(&old, true);
    }

    Code &temporaries;
    std::set<tree> labels_inside;
    std::map<tree, tree> diverted; // by the label jumped to, or the value returned
    std::vector<gimple_seq> detours;
};

// Not GIMPLE_TRY_CATCH, which in C would swallow the exception. The cleanup for the other ways out
// may not be empty, and a clobber is the only statement for which GCC does not join them.
void add_with_unwind_cleanup(Code &code, gimple_seq body, gimple_seq cleanup) {
    tree unused = code.temporary(build_array_type_nelts(char_type_node, 1));
    gimple *nothing = gimple_build_assign(unused, build_clobber(TREE_TYPE(unused)));
    gimple *either = gimple_build_eh_else(gimple_seq_alloc_with_stmt(nothing), cleanup);
    code.add(gimple_build_try(body, gimple_seq_alloc_with_stmt(either), GIMPLE_TRY_FINALLY));
}

} // namespace

void add_body_with_exits(Code &code, gimple_seq body, const std::function<gbind *()> &build_exit) {
    auto make_exit = [&] { return gimple_seq_alloc_with_stmt(build_exit()); };
    bool falls_through = gimple_seq_may_fallthru(body);
    std::vector<gimple_seq> detours = Diverter(code).run(&body);
    if (flag_exceptions)
        add_with_unwind_cleanup(code, body, make_exit());
    else
        code.append(body);

    tree end = create_artificial_label(UNKNOWN_LOCATION);
    if (falls_through) {
        code.append(make_exit());
        code.add(gimple_build_goto(end));
    }
    for (gimple_seq detour : detours) {
        gimple_stmt_iterator label = gsi_start(detour);
        gsi_insert_seq_after_without_update(&label, make_exit(), GSI_SAME_STMT);
        code.append(detour);
    }
    if (falls_through)
        code.add(gimple_build_label(end));
}

} // namespace perfregion
