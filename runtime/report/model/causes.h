/* What the samples say of each region: its hottest lines, and what it waited for. */
#ifndef PERFREGION_REPORT_MODEL_CAUSES_H
#define PERFREGION_REPORT_MODEL_CAUSES_H

#include "report/stacks/source.h"
#include "report/stacks/stacks.h"

struct hot_line {
    const struct location *location; /* one whose `own_frame` is on it */
    uint64_t samples;
    double ns;
};

/* The hottest first. A sample on a CPU counts for its innermost frame in the user's own code. */
struct line_list {
    ARRAY(struct hot_line *) lines;
    uint64_t samples; /* with those that have no such frame */
};

/* Waits at one place, for one thing, whose holders were at one place. */
struct wait_sum {
    const struct wait_cause *cause; /* the longest of them */
    uint64_t ns, longest_ns;
    uint64_t at; /* a time during that one */
};

/* The longest first. */
typedef ARRAY(struct wait_sum *) wait_list;

/* A region has the samples and waits of those inside it too. Ends with causes_clear. */
struct causes {
    const struct profile *profile;
    struct stacks stacks; /* its pool holds the rest too */
    struct source_files sources;
    struct line_list *lines; /* by region id; at 0, those of all regions */
    wait_list *waits;        /* likewise */
    struct map waits_by_thread;
};

bool causes_load(struct causes *causes, struct profile *profile, perfregion_error *error);
void causes_clear(struct causes *causes);

/* NULL if it cannot be shown. */
const char *causes_line_text(struct causes *causes, const struct hot_line *line);

wait_list causes_of_call(struct causes *causes, const struct profile_slow_call *call);

/* That of the holder's call at that time, or NULL. */
const char *holder_tag(const struct wait_sum *wait);

#endif
