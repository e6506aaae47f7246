/* Two profiles side by side: for each region and figure, what the runs gave, and whether they show
 * a change. */
#ifndef PERFREGION_REPORT_DIFF_COMPARISON_H
#define PERFREGION_REPORT_DIFF_COMPARISON_H

#include "perfregion/perfregion.h"
#include "report/diff/figures.h"
#include "report/diff/statistics.h"

enum diff_verdict {
    VERDICT_UNKNOWN, /* too few runs */
    VERDICT_NO_CHANGE,
    VERDICT_POSSIBLE, /* the interval leaves out 0, but among so many one may do so by chance */
    VERDICT_HIGHER,
    VERDICT_LOWER
};

struct change {
    struct series runs[SIDES];
    double *by_repeat[SIDES]; /* only where the runs are paired; NAN for those that lack it */
    struct estimate estimate;
    enum diff_verdict verdict;
    bool fails;     /* the whole interval is above the limit */
    bool undecided; /* the change is above the limit, but has no interval */
};

struct pair {
    const struct profile_region *regions[SIDES];
    struct change changes[]; /* by figure */
};

struct limit {
    const char *figure;
    double percent;
};

enum { MAX_LIMITS = 128 };

/* What makes a comparison fail. */
struct gates {
    struct limit limits[MAX_LIMITS];
    size_t limit_count;
    bool unmatched;
};

struct comparison {
    struct pool pool;
    const struct overview *sides;
    const struct gates *gates;
    size_t paired_runs; /* on each side, if `compare` made them; else 0 */
    figure_list figures;
    ARRAY(struct pair *) pairs;                            /* the longest first */
    ARRAY(const struct profile_region *) unmatched[SIDES]; /* vanished, and new */
    double p_to_mark, p_to_fail; /* the p-values that a change must be below */
    size_t failures, undecided;  /* failures include regions that --fail-unmatched objects to */
};

/* On failure too, call comparison_clear afterwards. */
bool comparison_build(struct comparison *comparison, const struct overview sides[SIDES],
                      const struct gates *gates, perfregion_error *error);
void comparison_clear(struct comparison *comparison);

static inline bool change_is_marked(const struct change *change) {
    return change->verdict == VERDICT_HIGHER || change->verdict == VERDICT_LOWER;
}

#endif
