/* Two profiles side by side: for each region and metric, the mean per call in each run, and whether
 * the runs show a change. */
#ifndef PERFREGION_REPORT_DIFF_COMPARISON_H
#define PERFREGION_REPORT_DIFF_COMPARISON_H

#include "perfregion/perfregion.h"
#include "report/diff/matching.h"
#include "report/diff/statistics.h"

/* The events that both profiles counted follow these. Calls are per run, the rest per call. */
enum { METRIC_TIME, METRIC_CALLS, FIRST_EVENT_METRIC };

struct figure {
    const char *name;
    bool is_time;
    size_t events[SIDES];
    double limit; /* from --fail-above, as a fraction; else NAN */
};

enum diff_verdict {
    VERDICT_UNKNOWN, /* too few runs */
    VERDICT_NO_CHANGE,
    VERDICT_POSSIBLE, /* the interval leaves out 0, but among so many one may do so by chance */
    VERDICT_HIGHER,
    VERDICT_LOWER
};

struct change {
    struct series runs[SIDES];
    struct estimate estimate;
    enum diff_verdict verdict;
    bool fails;     /* the whole interval is above the limit */
    bool undecided; /* the change is above the limit, but has no interval */
};

struct pair {
    const struct profile_region *regions[SIDES];
    struct change changes[]; /* by metric */
};

struct limit {
    const char *metric;
    double percent;
};

struct comparison {
    struct pool pool;
    const struct overview *sides;
    ARRAY(struct figure) metrics;
    ARRAY(struct pair *) pairs;                            /* the longest first */
    ARRAY(const struct profile_region *) unmatched[SIDES]; /* vanished, and new */
    size_t failures, undecided;
};

/* On failure too, call comparison_clear afterwards. */
bool comparison_build(struct comparison *comparison, const struct overview sides[SIDES],
                      const struct limit *limits, size_t limit_count, perfregion_error *error);
void comparison_clear(struct comparison *comparison);

#endif
