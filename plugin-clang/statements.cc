#include "statements.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <clang/AST/StmtOpenMP.h>
#include <clang/Basic/SourceManager.h>

#include <map>

#include "attribute.h"
#include "marker.h"

namespace perfregion {

using clang::FunctionDecl;
using clang::SourceLocation;
using clang::Stmt;
using llvm::dyn_cast;
using llvm::isa;

namespace {

// The pointer by which `parent` holds a child.
struct Slot {
    Stmt *parent;
    Stmt **child;
};

void push_children(Stmt *node, std::vector<Slot> &stack) {
    size_t first = stack.size();
    if (auto *lambda = dyn_cast<clang::LambdaExpr>(node)) {
        for (clang::Expr *&initialiser : lambda->capture_inits())
            stack.push_back({node, reinterpret_cast<Stmt **>(&initialiser)});
    } else if (auto *captured = dyn_cast<clang::CapturedStmt>(node)) {
        // An OpenMP construct's body is stored after its captures, and is not listed as a child.
        stack.push_back({node, reinterpret_cast<Stmt **>(captured->capture_init_end())});
    } else {
        if (auto *block = dyn_cast<clang::BlockExpr>(node))
            node = block->getBody();
        for (Stmt *&child : node->children())
            stack.push_back({node, &child});
    }
    std::reverse(stack.begin() + first, stack.end());
}

// Visits what lies below `root`, parents first, without entering lambdas' bodies. It does not
// recurse, since generated code can nest very deeply. A replaced node is still walked.
void walk(Stmt *root, llvm::function_ref<void(Slot)> visit) {
    std::vector<Slot> stack;
    push_children(root, stack);
    while (!stack.empty()) {
        Slot slot = stack.back();
        stack.pop_back();
        if (Stmt *node = *slot.child) {
            visit(slot);
            push_children(node, stack);
        }
    }
}

template <class... Owners> bool is_body_of(Slot slot) {
    return (
        (isa<Owners>(slot.parent) && llvm::cast<Owners>(slot.parent)->getBody() == *slot.child) ||
        ...);
}

// Whether any statement could stand here. A statement and its attributes count as one.
bool holds_statement(Slot slot) {
    if (const auto *branch = dyn_cast<clang::IfStmt>(slot.parent))
        return *slot.child == branch->getThen() || *slot.child == branch->getElse();
    if (const auto *label = dyn_cast<clang::SwitchCase>(slot.parent))
        return *slot.child == label->getSubStmt();
    if (isa<clang::CapturedStmt, clang::OMPExecutableDirective>(slot.parent))
        return !isa<clang::CapturedStmt>(*slot.child);
    if (isa<clang::AttributedStmt>(slot.parent))
        return false;
    return isa<clang::CompoundStmt, clang::LabelStmt>(slot.parent) ||
           is_body_of<clang::ForStmt, clang::CXXForRangeStmt, clang::WhileStmt, clang::DoStmt,
                      clang::SwitchStmt>(slot);
}

Stmt *without_attributes(Stmt *statement) {
    while (auto *attributed = dyn_cast<clang::AttributedStmt>(statement))
        statement = attributed->getSubStmt();
    return statement;
}

using NodeSet = llvm::SmallPtrSet<const Stmt *, 16>;

// Decides whether statements of one function can be regions. Clang has finished checking the
// function by the time that regions are added, so it would notice none of this itself.
class Checker {
public:
    Checker(FunctionDecl &function, Reporter &reporter) : function(function), reporter(reporter) {
        walk(function.getBody(), [this](Slot slot) { survey(*slot.child); });
    }

    bool accepts(const Pragma &pragma, Stmt *statement) {
        Obstacle obstacle = find_obstacle(statement);
        if (obstacle.id == DIAGNOSTIC_COUNT)
            return true;
        SourceLocation where =
            obstacle.culprit ? obstacle.culprit->getBeginLoc() : SourceLocation();
        reporter.error(obstacle.id, pragma.location, where, obstacle.note);
        return false;
    }

private:
    struct Obstacle {
        diagnostic_id id = DIAGNOSTIC_COUNT; // none
        const Stmt *culprit = nullptr;
        const char *note = "";
    };

    void survey(Stmt *node) {
        if (isa<clang::GotoStmt, clang::IndirectGotoStmt, clang::GCCAsmStmt, clang::SwitchStmt,
                clang::AttributedStmt>(node))
            jumps.push_back(node);
        else if (auto *address = dyn_cast<clang::AddrLabelExpr>(node))
            computed_targets.push_back(address->getLabel()->getStmt());
        else if (auto *expression = dyn_cast<clang::StmtExpr>(node))
            survey_value(*expression);
        else if (auto *directive = dyn_cast<clang::OMPExecutableDirective>(node))
            survey_openmp(*directive);
    }

    void survey_value(const clang::StmtExpr &expression) {
        if (expression.getType()->isVoidType())
            return;
        for (const Stmt *last : llvm::reverse(expression.getSubStmt()->body())) {
            if (const auto *value = dyn_cast<clang::ValueStmt>(last))
                values.insert(value->getExprStmt());
            if (!isa<clang::NullStmt>(last))
                break;
        }
    }

    // Clang takes these statements apart, and would leave out anything wrapped around them.
    void survey_openmp(clang::OMPExecutableDirective &directive) {
        if (!directive.hasAssociatedStmt())
            return;
        Stmt *body = directive.getRawStmt();
        if (isa<clang::OMPAtomicDirective>(directive)) {
            owned_by_openmp[body] = &directive;
            walk(body, [&](Slot slot) { owned_by_openmp[*slot.child] = &directive; });
        } else if (isa<clang::OMPSectionsDirective, clang::OMPParallelSectionsDirective>(
                       directive)) {
            owned_by_openmp[body] = &directive;
        } else if (const auto *loops = dyn_cast<clang::OMPLoopBasedDirective>(&directive)) {
            for (unsigned depth = 0; body && depth < loops->getLoopsNumber(); depth++)
                body = survey_openmp_loop(directive, body);
            // `tile` and its kind have already built new loops around the same body.
            if (body && !isa<clang::OMPLoopDirective>(directive))
                owned_by_openmp[body] = &directive;
        }
    }

    // Returns the body of the loop that `holder` is or holds.
    Stmt *survey_openmp_loop(const Stmt &directive, Stmt *holder) {
        Stmt *loop = clang::OMPLoopBasedDirective::tryToFindNextInnerLoop(holder, true);
        owned_by_openmp[holder] = owned_by_openmp[loop] = &directive;
        if (auto *counted = dyn_cast<clang::ForStmt>(loop))
            return counted->getBody();
        auto *ranged = dyn_cast<clang::CXXForRangeStmt>(loop);
        return ranged ? ranged->getBody() : nullptr;
    }

    Obstacle find_obstacle(Stmt *statement) const {
        Stmt *bare = without_attributes(statement);
        if (std::optional<diagnostic_id> id = obstacle_to_regions(function))
            return {*id};
        if (isa<clang::NullStmt>(bare))
            return {DIAGNOSTIC_NO_STATEMENT};
        if (isa<clang::DeclStmt>(bare))
            return {DIAGNOSTIC_BEFORE_DECLARATION};
        if (isa<clang::LabelStmt, clang::SwitchCase>(bare))
            return {DIAGNOSTIC_BEFORE_LABEL};
        if (values.count(bare))
            return {DIAGNOSTIC_STATEMENT_VALUE};
        if (const Stmt *directive = owned_by_openmp.lookup(bare))
            return {DIAGNOSTIC_NOT_APPLIED, directive,
                    "this OpenMP directive needs the statement as it is"};

        NodeSet inside{statement};
        walk(statement, [&](Slot slot) { inside.insert(*slot.child); });
        for (const Stmt *jump : jumps)
            if (Obstacle obstacle = check_jump(jump, inside); obstacle.id != DIAGNOSTIC_COUNT)
                return obstacle;
        return {};
    }

    Obstacle check_jump(const Stmt *jump, const NodeSet &inside) const {
        bool from_inside = inside.count(jump);
        bool crosses = llvm::any_of(targets_of(jump), [&](const Stmt *target) {
            return inside.contains(target) != from_inside;
        });
        if (crosses && isa<clang::IndirectGotoStmt, clang::GCCAsmStmt>(jump))
            return {DIAGNOSTIC_COMPUTED_GOTO, jump, "the jump is here"};
        if (crosses && !from_inside)
            return {DIAGNOSTIC_JUMP_INTO, jump, "the jump is here"};
        const auto *attributed = dyn_cast<clang::AttributedStmt>(jump);
        if (from_inside && attributed &&
            clang::hasSpecificAttr<clang::MustTailAttr>(attributed->getAttrs()))
            return {DIAGNOSTIC_NOT_APPLIED, jump, "no region can end after this tail call"};
        return {};
    }

    std::vector<const Stmt *> targets_of(const Stmt *jump) const {
        std::vector<const Stmt *> targets;
        if (const auto *direct = dyn_cast<clang::GotoStmt>(jump))
            targets.push_back(direct->getLabel()->getStmt());
        else if (isa<clang::IndirectGotoStmt>(jump))
            targets = computed_targets;
        else if (const auto *assembly = dyn_cast<clang::GCCAsmStmt>(jump))
            for (unsigned i = 0; i < assembly->getNumLabels(); i++)
                targets.push_back(assembly->getLabelExpr(i)->getLabel()->getStmt());
        else if (const auto *choice = dyn_cast<clang::SwitchStmt>(jump))
            for (auto *label = choice->getSwitchCaseList(); label;
                 label = label->getNextSwitchCase())
                targets.push_back(label);
        return targets;
    }

    FunctionDecl &function;
    Reporter &reporter;
    std::vector<const Stmt *> jumps; // whatever may transfer control
    std::vector<const Stmt *> computed_targets;
    NodeSet values; // of ({ ... })
    llvm::DenseMap<const Stmt *, const Stmt *> owned_by_openmp;
};

std::vector<StatementRegion> claim_statements(FunctionDecl &function, Pragmas &pragmas,
                                              Reporter &reporter) {
    if (!pragmas.any_unclaimed())
        return {};
    std::map<size_t, std::pair<const Pragma *, Stmt *>> claims;
    walk(function.getBody(), [&](Slot slot) {
        if (holds_statement(slot))
            for (const Pragma *pragma :
                 pragmas.claim(without_attributes(*slot.child)->getBeginLoc()))
                claims[pragma->index] = {pragma, *slot.child};
    });
    pragmas.add_scope(function.getBody()->getSourceRange(), /*is_function=*/true);
    if (claims.empty())
        return {};

    Checker checker(function, reporter);
    std::vector<StatementRegion> regions;
    unsigned unnamed = 0;
    for (auto [pragma, statement] : llvm::make_second_range(claims)) {
        unnamed += pragma->name.empty();
        if (checker.accepts(*pragma, statement))
            regions.push_back({pragma->location, without_attributes(statement)->getSourceRange(),
                               unnamed, pragma->name});
    }
    return regions;
}

// A template in a precompiled header is instantiated by a compilation that never saw its pragmas.
constexpr char pragma_topic[] = "perfregion.pragma:";
constexpr char statement_topic[] = "perfregion.statement:";

void save_regions(FunctionDecl &function, llvm::ArrayRef<StatementRegion> regions) {
    for (const StatementRegion &region : regions) {
        add_memo(function, pragma_topic, {region.name, region.pragma});
        add_memo(function, statement_topic, {std::to_string(region.number), region.statement});
    }
}

std::vector<StatementRegion> load_regions(const FunctionDecl &function) {
    std::vector<StatementRegion> regions;
    auto pragmas = find_memos(function, pragma_topic);
    auto statements = find_memos(function, statement_topic);
    for (auto [pragma, statement] : llvm::zip(pragmas, statements))
        if (unsigned number = 0; !statement.text.getAsInteger(10, number))
            regions.push_back(
                {pragma.range.getBegin(), statement.range, number, pragma.text.str()});
    return regions;
}

bool is_marker(const Stmt *statement) {
    const auto *declaration = llvm::dyn_cast_or_null<clang::DeclStmt>(statement);
    const auto *variable =
        declaration ? dyn_cast<clang::VarDecl>(*declaration->decl_begin()) : nullptr;
    return variable && variable->isImplicit() && variable->getIdentifier() &&
           variable->getName() == marker_variable;
}

// Instantiations share the statements that do not depend on the template's arguments.
bool is_wrapped(const Stmt *statement) {
    const auto *block = dyn_cast<clang::CompoundStmt>(statement);
    return block && is_marker(block->body_front());
}

void replace(Slot slot, Stmt *replacement) {
    *slot.child = replacement;
    if (auto *captured = dyn_cast<clang::CapturedStmt>(slot.parent))
        captured->getCapturedDecl()->setBody(replacement);
}

} // namespace

std::optional<diagnostic_id> obstacle_to_regions(const FunctionDecl &function) {
    if (function.hasAttr<clang::NakedAttr>())
        return DIAGNOSTIC_NAKED;
    bool runs_only_on_a_gpu =
        function.hasAttr<clang::CUDAGlobalAttr>() ||
        (function.hasAttr<clang::CUDADeviceAttr>() && !function.hasAttr<clang::CUDAHostAttr>());
    return runs_only_on_a_gpu ? std::optional(DIAGNOSTIC_NOT_APPLIED) : std::nullopt;
}

llvm::ArrayRef<StatementRegion> Statements::regions_of(FunctionDecl &function) {
    FunctionDecl *written = function.getTemplateInstantiationPattern();
    if (!written || !written->doesThisDeclarationHaveABody() || !written->getBody())
        written = &function;
    SourceLocation body = written->getBody()->getBeginLoc();
    if (auto known = regions_by_body.find(body); known != regions_by_body.end())
        return known->second;

    std::vector<StatementRegion> regions = claim_statements(*written, pragmas, reporter);
    if (regions.empty())
        regions = load_regions(*written);
    else if (written->isDependentContext())
        save_regions(*written, regions);
    if (regions.empty())
        return {};
    return regions_by_body[body] = std::move(regions);
}

bool holds_region(Stmt *statement) {
    bool found = false;
    walk(statement, [&](Slot slot) {
        const auto *reference = dyn_cast<clang::DeclRefExpr>(*slot.child);
        found |= is_marker(*slot.child) || (reference && reference->getDecl()->getIdentifier() &&
                                            opens_region(reference->getDecl()->getName()));
    });
    return found;
}

// `mergeable` takes the clause's place, since it too only permits something, and Clang ignores it.
void tie_tasks_with_regions(FunctionDecl &function) {
    walk(function.getBody(), [&](Slot slot) {
        auto *directive = dyn_cast<clang::OMPExecutableDirective>(*slot.child);
        if (!directive)
            return;
        for (clang::OMPClause *const &clause : directive->clauses())
            if (isa<clang::OMPUntiedClause>(clause) && holds_region(directive))
                const_cast<clang::OMPClause *&>(clause) = new (function.getASTContext())
                    clang::OMPMergeableClause(clause->getBeginLoc(), clause->getEndLoc());
    });
}

void wrap_statements(FunctionDecl &function, llvm::ArrayRef<StatementRegion> regions,
                     llvm::function_ref<Stmt *(const StatementRegion &, Stmt *)> wrap) {
    // Of stacked pragmas the last is innermost, so it is wrapped first.
    auto left = llvm::to_vector<8>(llvm::make_pointer_range(llvm::reverse(regions)));
    auto wrap_where = [&](auto matches) {
        walk(function.getBody(), [&](Slot slot) {
            if (!holds_statement(slot))
                return;
            const Stmt *bare = without_attributes(*slot.child);
            llvm::erase_if(left, [&](const StatementRegion *region) {
                if (!matches(region->statement, bare))
                    return false;
                if (!is_wrapped(bare))
                    replace(slot, wrap(*region, *slot.child));
                return true;
            });
        });
    };
    if (!left.empty())
        wrap_where([](clang::SourceRange written, const Stmt *statement) {
            return statement->getBeginLoc() == written.getBegin();
        });
    // Instantiation can move the start of an expression: a fold, for one, loses its parentheses.
    // What is left after this lies in a discarded branch of `if constexpr`.
    const clang::SourceManager &sources = function.getASTContext().getSourceManager();
    if (!left.empty())
        wrap_where([&](clang::SourceRange written, const Stmt *statement) {
            return isa<clang::Expr>(statement) && statement->getBeginLoc().isValid() &&
                   sources.isPointWithin(statement->getBeginLoc(), written.getBegin(),
                                         written.getEnd());
        });
}

} // namespace perfregion
