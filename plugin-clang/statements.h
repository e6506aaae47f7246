// Finds the statements that pragmas apply to, and checks that they can be regions.
#ifndef PERFREGION_PLUGIN_CLANG_STATEMENTS_H
#define PERFREGION_PLUGIN_CLANG_STATEMENTS_H

#include "pragma.h"

namespace clang {
class FunctionDecl;
class Stmt;
} // namespace clang

namespace perfregion {

struct StatementRegion {
    clang::SourceLocation pragma;
    clang::SourceRange statement;
    unsigned number;  // among the function's unnamed regions, from 1
    std::string name; // empty if none was given
};

// Why no region can be or lie in this function, if that is so.
std::optional<diagnostic_id> obstacle_to_regions(const clang::FunctionDecl &function);

// Regions are decided once, on a function as it is written, and hold for all its instantiations.
class Statements {
public:
    Statements(Pragmas &pragmas, Reporter &reporter) : pragmas(pragmas), reporter(reporter) {}

    // In source order. The function must have a body.
    llvm::ArrayRef<StatementRegion> regions_of(clang::FunctionDecl &function);

private:
    Pragmas &pragmas;
    Reporter &reporter;
    llvm::DenseMap<clang::SourceLocation, std::vector<StatementRegion>> regions_by_body;
};

// Whether a marker, PERFREGION_SCOPE or perfregion_begin lies in it, other than in a lambda.
bool holds_region(clang::Stmt *statement);

// Clang cuts an untied OpenMP task into separate calls, which a region could not span.
void tie_tasks_with_regions(clang::FunctionDecl &function);

// Replaces the statement of each region with what `wrap` returns for it.
void wrap_statements(
    clang::FunctionDecl &function, llvm::ArrayRef<StatementRegion> regions,
    llvm::function_ref<clang::Stmt *(const StatementRegion &, clang::Stmt *)> wrap);

} // namespace perfregion

#endif
