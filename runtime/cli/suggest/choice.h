/* Chooses the few functions whose regions would explain the samples. */
#ifndef PERFREGION_CLI_SUGGEST_CHOICE_H
#define PERFREGION_CLI_SUGGEST_CHOICE_H

#include "cli/suggest/markable.h"

struct candidate {
    const char *name;
    struct definition definition;
    const struct location *location;      /* in the copy of its code with that entry */
    uint64_t total_of_copy;               /* no other copy, inlined or not, has more */
    const struct function_frame *hottest; /* of its `self` samples, the line with the most */
    uint64_t total;                       /* samples in it or beneath it */
    uint64_t self; /* of those, the ones in no other chosen function that it calls */
    bool has_code_of_its_own, is_chosen;
    const struct stack *last_seen;
};

typedef ARRAY(struct candidate *) candidate_list;

/* For both, the stacks' frames were described by describe_as_region. The list starts zeroed, and
 * lives in the stacks' pool. */

/* All that have a fair share, or may well come to. */
void list_candidates(struct stacks *stacks, candidate_list *candidates);

/* The highest `self` first. `too_short` has the names of those to leave out. */
void choose_functions(struct stacks *stacks, const struct map *too_short, candidate_list *chosen,
                      candidate_list *left_out);

#endif
