#include "plugin/diagnostics.h"

#define PRAGMA_FORM "write '#pragma perf region' or '#pragma perf region \"name\"'"

static const struct {
    const char *message, *hint;
} diagnostics[DIAGNOSTIC_COUNT] = {
    [DIAGNOSTIC_UNKNOWN_PRAGMA] = {"expected 'region' after '#pragma perf'", PRAGMA_FORM},
    [DIAGNOSTIC_PRAGMA_SYNTAX] = {"unexpected text after '#pragma perf region'", PRAGMA_FORM},
    [DIAGNOSTIC_BAD_NAME] =
        {"the name of a perf region must be one plain, non-empty string literal",
         "for a name made at run time, call perfregion_begin"},
    [DIAGNOSTIC_CONFLICTING_NAMES] = {"this function is already a perf region with another name",
                                      "give the name once, or the same name on each declaration"},
    [DIAGNOSTIC_NOT_A_FUNCTION] =
        {"the perf region attribute applies only to functions and lambdas",
         "to measure a statement, put '#pragma perf region' before it"},
    [DIAGNOSTIC_AFTER_DEFINITION] = {"the perf region attribute comes after the function's body",
                                     "put it on the definition, or on an earlier declaration"},
    [DIAGNOSTIC_NO_STATEMENT] = {"no statement follows '#pragma perf region'",
                                 "put the pragma directly before the statement to measure"},
    [DIAGNOSTIC_BEFORE_DECLARATION] = {"'#pragma perf region' cannot apply to a declaration",
                                       "declare the variable first and measure an assignment to "
                                       "it, or measure a block that holds the declaration"},
    [DIAGNOSTIC_BEFORE_LABEL] = {"'#pragma perf region' cannot apply to a label",
                                 "move the pragma after the label"},
    [DIAGNOSTIC_NO_FUNCTION] = {"no function definition follows '#pragma perf region'",
                                "to mark a prototype, use __attribute__((perf_region))"},
    [DIAGNOSTIC_JUMP_INTO] = {"a jump enters this perf region past its start",
                              "move the label out of the region, or the jump into it"},
    [DIAGNOSTIC_COMPUTED_GOTO] = {"a computed or asm goto may cross the edge of this perf region",
                                  "keep the jump and all its labels on one side of the edge, or "
                                  "measure the whole function"},
    [DIAGNOSTIC_STATEMENT_VALUE] = {"a perf region cannot give a statement expression its value",
                                    "assign to a variable inside the region, and end the "
                                    "statement expression with that variable"},
    [DIAGNOSTIC_NAKED] = {"a naked function cannot hold a perf region",
                          "measure a call of it instead"},
    [DIAGNOSTIC_NEEDS_BRACES] = {"this compiler cannot tell where this perf region ends",
                                 "put braces around the statement, and another pair around the "
                                 "pragma with its statement"},
    [DIAGNOSTIC_NOT_APPLIED] = {"this perf region could not be applied",
                                "put '#pragma perf region' before a block in a function body, or "
                                "use PERFREGION_SCOPE"},
};

const char *diagnostic_message(enum diagnostic_id id) {
    return diagnostics[id].message;
}

const char *diagnostic_hint(enum diagnostic_id id) {
    return diagnostics[id].hint;
}
