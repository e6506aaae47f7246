/* The metrics of a profile: figures worked out from a row's others, such as instructions per cycle.
 */
#ifndef PERFREGION_REPORT_MODEL_METRICS_METRICS_H
#define PERFREGION_REPORT_MODEL_METRICS_METRICS_H

#include "report/model/columns.h"
#include "report/model/metrics/definitions.h"

struct metric {
    struct metric_definition definition;
    struct column *inputs; /* one for each of the formula's names */
    const char *problem;   /* why the profile can give it no value, or NULL */
    bool asked;            /* in the profile's `asked_metrics` */
};

typedef ARRAY(struct metric) metric_list;

/* The rates that the events allow and the figures of each unit of work, then the metrics of `run
 * -M`, then those asked for now. Their formulas read `columns`, which then gains one for each. */
void metrics_find(metric_list *metrics, struct pool *pool, const struct profile *profile,
                  column_list *columns);

/* Unknown unless all its counts and times cover the same calls. */
struct cell metric_read(const struct metric *metric, const struct row *row);

/* For people. `value` must be known. */
struct number_text metric_text(const struct metric *metric, double value);

/* It stands for its event in a set, and has no column of its own. */
static inline bool metric_is_bare_event(const struct metric *metric) {
    return metric->definition.recipe && !metric->definition.recipe->denominators[0];
}

static inline bool metric_is_rate(const struct metric *metric) {
    return metric->definition.recipe && metric->definition.recipe->is_rate;
}

#endif
