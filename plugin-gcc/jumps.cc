#include "jumps.h"

#include "frontend.h"
#include "messages.h"

namespace perfregion {
namespace {

// The regions around a statement, outermost first.
using Place = std::vector<tree>;

struct Jump {
    Place from;
    location_t location;
    tree label; // null for a computed goto
    bool is_asm;
};

class JumpChecker {
public:
    explicit JumpChecker(const std::set<tree> &regions) : regions(regions) {}

    void run(tree function) {
        collect(DECL_SAVED_TREE(function));
        for (const Jump &jump : jumps) {
            if (jump.label)
                check(jump, jump.label);
            else
                for (tree label : addressed_labels)
                    check(jump, label);
        }
    }

private:
    void collect(tree &body) {
        walk_body(body, [this](tree &node) { return visit(node); });
    }

    bool visit(tree node) {
        switch (TREE_CODE(node)) {
        case BIND_EXPR:
            return !regions.count(node) || visit_region(node);
        case SWITCH_STMT:
            return visit_switch(node);
        case CASE_LABEL_EXPR:
            visit_case(node);
            break;
        case LABEL_EXPR:
            labels[LABEL_EXPR_LABEL(node)] = here;
            break;
        case GOTO_EXPR:
            add_jump(node, GOTO_DESTINATION(node));
            break;
        case ASM_EXPR:
            for (tree label = ASM_LABELS(node); label; label = TREE_CHAIN(label))
                add_jump(node, TREE_VALUE(label));
            break;
        case ADDR_EXPR:
            if (TREE_CODE(TREE_OPERAND(node, 0)) == LABEL_DECL)
                addressed_labels.push_back(TREE_OPERAND(node, 0));
            break;
        default:
            break;
        }
        return true;
    }

    bool visit_region(tree block) {
        here.push_back(block);
        collect(BIND_EXPR_BODY(block));
        here.pop_back();
        return false;
    }

    bool visit_switch(tree statement) {
        collect(SWITCH_STMT_COND(statement));
        switches.push_back({here, EXPR_LOCATION(statement), NULL_TREE, false});
        collect(SWITCH_STMT_BODY(statement));
        switches.pop_back();
        return false;
    }

    void visit_case(tree node) {
        if (switches.empty())
            return;
        refuse_from(here, switches.back().from.size(), DIAGNOSTIC_JUMP_INTO,
                    EXPR_LOC_OR_LOC(node, switches.back().location));
    }

    void add_jump(tree statement, tree target) {
        jumps.push_back({here, EXPR_LOCATION(statement),
                         TREE_CODE(target) == LABEL_DECL ? target : NULL_TREE,
                         TREE_CODE(statement) == ASM_EXPR});
    }

    void check(const Jump &jump, tree label) {
        auto found = labels.find(label);
        if (found == labels.end())
            return;
        const Place &from = jump.from, &to = found->second;
        size_t shared =
            std::mismatch(from.begin(), from.end(), to.begin(), to.end()).first - from.begin();
        if (jump.is_asm || !jump.label) {
            refuse_from(from, shared, DIAGNOSTIC_COMPUTED_GOTO, jump.location);
            refuse_from(to, shared, DIAGNOSTIC_COMPUTED_GOTO, jump.location);
        } else {
            refuse_from(to, shared, DIAGNOSTIC_JUMP_INTO, jump.location);
        }
    }

    // Reports, once each, the regions of `place` but for the `outer` outermost.
    void refuse_from(const Place &place, size_t outer, diagnostic_id id, location_t jump) {
        for (size_t i = outer; i < place.size(); i++)
            if (refused.insert(place[i]).second)
                report(id, EXPR_LOCATION(place[i]), jump);
    }

    const std::set<tree> &regions;
    Place here;
    std::vector<Jump> switches, jumps;
    std::map<tree, Place> labels;
    std::vector<tree> addressed_labels;
    std::set<tree> refused;
};

} // namespace

void check_jumps(tree function, const std::set<tree> &regions) {
    JumpChecker(regions).run(function);
}

} // namespace perfregion
