#include "barriers.h"

#include "code.h"
#include "pass.h"
#include "pins.h"

#include "ssa.h"

namespace perfregion {
namespace {

// A barrier's one operand is this number plus its kind.
constexpr int barrier_base = 0x70657200;

bool barriers_made;

// The statements between one region's inner barriers. Regions nest properly on every path, so
// counting the barriers passed finds the ends, whatever has been inlined or duplicated.
class Span {
public:
    explicit Span(gimple *before_entry) {
        follow(gsi_for_stmt(before_entry), 0);
        while (!waiting.empty()) {
            auto [block, depth] = waiting.back();
            waiting.pop_back();
            for (gphi_iterator phi = gsi_start_phis(block); !gsi_end_p(phi); gsi_next(&phi))
                add(phi.phi(), depth);
            follow(gsi_start_bb(block), depth);
        }
    }

    bool contains(gimple *statement) const { return members.count(statement) != 0; }

    std::vector<gimple *> statements, entries, exits;

private:
    void add(gimple *statement, int depth) {
        if (depth > 0 && !is_gimple_debug(statement) && members.insert(statement).second)
            statements.push_back(statement);
    }

    void follow(gimple_stmt_iterator at, int depth) {
        basic_block block = gsi_bb(at);
        for (; !gsi_end_p(at); gsi_next(&at)) {
            gimple *statement = gsi_stmt(at);
            Barrier barrier = barrier_of(statement);
            if (barrier == Barrier::after_entry && depth++ == 0)
                entries.push_back(statement);
            if (barrier == Barrier::before_exit && --depth <= 0)
                return exits.push_back(statement);
            add(statement, depth);
        }
        for (unsigned i = 0; i < EDGE_COUNT(block->succs); i++) {
            edge onward = EDGE_SUCC(block, i);
            if (!(onward->flags & EDGE_ABNORMAL) && reached.insert(onward->dest).second)
                waiting.emplace_back(onward->dest, depth);
        }
    }

    std::set<gimple *> members;
    std::set<basic_block> reached;
    std::vector<std::pair<basic_block, int>> waiting;
};

// Distinct values in the order met, which keeps the output the same from run to run.
struct Values {
    std::vector<tree> list;
    std::set<tree> seen;

    void add(tree value) {
        if (TREE_CODE(value) == SSA_NAME && can_pin(value) && seen.insert(value).second)
            list.push_back(value);
    }
};

std::vector<tree> inputs_of(const Span &span) {
    Values inputs;
    for (gimple *statement : span.statements) {
        use_operand_p use;
        ssa_op_iter operands;
        FOR_EACH_PHI_OR_STMT_USE(use, statement, operands, SSA_OP_USE) {
            tree value = USE_FROM_PTR(use);
            if (TREE_CODE(value) == SSA_NAME && !span.contains(SSA_NAME_DEF_STMT(value)) &&
                !is_pin(statement))
                inputs.add(value);
        }
    }
    return inputs.list;
}

bool is_used_outside(tree value, const Span &span) {
    use_operand_p use;
    imm_use_iterator uses;
    FOR_EACH_IMM_USE_FAST(use, uses, value) {
        if (!is_gimple_debug(USE_STMT(use)) && !span.contains(USE_STMT(use)))
            return true;
    }
    return false;
}

std::vector<tree> outputs_of(const Span &span) {
    Values outputs;
    for (gimple *statement : span.statements) {
        def_operand_p definition;
        ssa_op_iter operands;
        FOR_EACH_PHI_OR_STMT_DEF(definition, statement, operands, SSA_OP_DEF) {
            if (is_used_outside(DEF_FROM_PTR(definition), span))
                outputs.add(DEF_FROM_PTR(definition));
        }
    }
    return outputs.list;
}

void pin_region(gimple *before_entry) {
    const Span span(before_entry);
    std::vector<tree> inputs = inputs_of(span), outputs = outputs_of(span);
    for (tree input : inputs) {
        require_at(input, before_entry);
        for (gimple *entry : span.entries)
            disguise_at(input, entry, [&](gimple *user) { return span.contains(user); });
    }
    for (gimple *statement : span.statements)
        disguise_constant_call(statement);
    for (tree output : outputs) {
        for (gimple *exit : span.exits) {
            require_at(output, exit);
            disguise_at(output, exit, [&](gimple *user) { return !span.contains(user); });
        }
    }
}

std::vector<gimple *> find_regions(function *current) {
    std::vector<gimple *> regions;
    basic_block block;
    FOR_EACH_BB_FN(block, current) {
        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at))
            if (barrier_of(gsi_stmt(at)) == Barrier::before_entry)
                regions.push_back(gsi_stmt(at));
    }
    return regions;
}

unsigned pin_function(function *current) {
    // An always_inline function may need its arguments to be constants: it is pinned in its
    // callers.
    if ((!barriers_made && !in_lto_p) || has_attribute(current->decl, "always_inline"))
        return 0;
    std::vector<gimple *> regions = find_regions(current);
    if (regions.empty())
        return 0;
    calculate_dominance_info(CDI_DOMINATORS);
    for (gimple *before_entry : regions)
        pin_region(before_entry);
    return 0;
}

} // namespace

gimple *make_barrier(Barrier barrier) {
    barriers_made = true;
    tree kind = build_int_cst(integer_type_node, barrier_base + int(barrier));
    return make_asm(asm_operand("i", kind), NULL_TREE, true);
}

Barrier barrier_of(const gimple *statement) {
    const auto *assembly = dyn_cast<const gasm *>(statement);
    if (!assembly || *gimple_asm_string(assembly) || gimple_asm_ninputs(assembly) != 1 ||
        gimple_asm_nclobbers(assembly) != 1)
        return Barrier::none;
    tree operand = TREE_VALUE(gimple_asm_input_op(assembly, 0));
    for (Barrier barrier : {Barrier::before_entry, Barrier::after_entry, Barrier::before_exit})
        if (TREE_CODE(operand) == INTEGER_CST &&
            wi::to_widest(operand) == barrier_base + int(barrier))
            return barrier;
    return Barrier::none;
}

// The first pass comes after constants have been propagated, which pins would hide, and before
// repeated work is merged. The second pins the values that inlining has since taken out of memory.
void register_barriers(const char *plugin) {
    insert_pass(plugin, "perfregion_pins1", pin_function, PASS_POS_INSERT_BEFORE, "ealias");
    insert_pass(plugin, "perfregion_pins2", pin_function, PASS_POS_INSERT_AFTER, "sra");
}

} // namespace perfregion
