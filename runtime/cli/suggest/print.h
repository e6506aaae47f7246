/* What `suggest` prints. Both return false for want of memory. */
#ifndef PERFREGION_CLI_SUGGEST_PRINT_H
#define PERFREGION_CLI_SUGGEST_PRINT_H

#include "cli/suggest/choice.h"

/* To stderr. */
bool print_suggestions(struct stacks *stacks, const candidate_list *chosen);

/* To stdout, and notes to stderr. */
bool print_suggestions_as_json(struct stacks *stacks, const candidate_list *chosen);

#endif
