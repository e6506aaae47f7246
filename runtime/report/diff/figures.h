/* The figures that two profiles can be compared by, and their values in one run. */
#ifndef PERFREGION_REPORT_DIFF_FIGURES_H
#define PERFREGION_REPORT_DIFF_FIGURES_H

#include "report/diff/matching.h"

/* Calls, total and self are per run. Time and events are per call. */
enum figure_kind {
    FIGURE_TIME,
    FIGURE_CALLS,
    FIGURE_EVENT,
    FIGURE_METRIC,
    FIGURE_TOTAL,
    FIGURE_SELF,
    FIGURE_P50,
    FIGURE_P99
};

struct figure {
    const char *name, *title; /* for programs and --fail-above; for people */
    enum figure_kind kind;
    bool is_time;
    size_t indices[SIDES]; /* of the event or metric */
    double limit;          /* from --fail-above, as a fraction; else NAN */
};

/* The first is time; or where there is none, the best that there is. */
typedef ARRAY(struct figure) figure_list;

/* False for want of memory. */
bool figures_find(figure_list *figures, struct pool *pool, const struct overview sides[SIDES]);

struct figure *figure_named(const figure_list *figures, const char *name);

/* `row` is of one run. NAN if unknown. */
double figure_value(const struct figure *figure, const struct overview sides[SIDES], enum side side,
                    const struct row *row);

static inline bool are_simulated(const struct overview sides[SIDES]) {
    return sides[BASE].profile->flags & sides[NEW].profile->flags & PROCESS_SIMULATED;
}

#endif
