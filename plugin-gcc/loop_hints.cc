// A loop that tests first has this form:
//
//     goto test;  top: ...  test: ...;  go = .ANNOTATE(condition, ...);  if (go) goto top;
#include "loop_hints.h"

namespace perfregion {
namespace {

bool is_hint(const gimple *statement) {
    return statement && gimple_call_internal_p(statement, IFN_ANNOTATE);
}

class HintMover {
public:
    void visit(gimple_stmt_iterator &at) {
        gimple *statement = gsi_stmt(at);
        if (auto *label = dyn_cast<glabel *>(statement)) {
            if (previous && is_a<ggoto *>(previous))
                test_of[gimple_label_label(label)] = gimple_goto_dest(previous);
            last_label = at;
            after_call = false;
        } else if (is_hint(statement)) {
            hints.push_back(at);
        } else if (auto *test = dyn_cast<gcond *>(statement)) {
            if (after_call && !hints.empty() && began_at_last_label(test))
                move_hints();
            hints.clear();
        } else if (is_gimple_call(statement)) {
            after_call = true;
        }
        previous = statement;
    }

private:
    bool began_at_last_label(const gcond *test) const {
        auto found = test_of.find(gimple_cond_true_label(test));
        return found != test_of.end() &&
               found->second == gimple_label_label(as_a<glabel *>(gsi_stmt(last_label)));
    }

    // The hints need a branch to stand before; both of its ways lead on to the real test.
    void move_hints() {
        Code code(gimple_location(gsi_stmt(hints.front())));
        tree unused = code.temporary(boolean_type_node);
        for (gimple_stmt_iterator &at : hints) {
            gcall *hint = as_a<gcall *>(gimple_copy(gsi_stmt(at)));
            gsi_replace(&at, gimple_build_assign(gimple_call_lhs(hint), gimple_call_arg(hint, 0)),
                        false);
            gimple_call_set_arg(hint, 0, boolean_true_node);
            gimple_call_set_lhs(hint, unused);
            code.add(hint);
        }
        code.if_rarely(unused, [] {});
        gsi_insert_after(&last_label, code.finish(), GSI_SAME_STMT);
    }

    std::map<tree, tree> test_of; // by the label at the top
    std::vector<gimple_stmt_iterator> hints;
    gimple_stmt_iterator last_label = {};
    gimple *previous = nullptr;
    bool after_call = false;
};

} // namespace

void keep_loop_hints(gimple_seq *body) {
    HintMover mover;
    walk_statements(body, [&](gimple_stmt_iterator &at) {
        mover.visit(at);
        return true;
    });
}

} // namespace perfregion
