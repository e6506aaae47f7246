/* What most outputs start from: the whole profile's breakdown, and all that its reader must be
 * told in order to trust it. */
#ifndef PERFREGION_REPORT_OVERVIEW_H
#define PERFREGION_REPORT_OVERVIEW_H

#include "report/breakdown.h"
#include "report/metrics/metrics.h"
#include "report/notes.h"
#include "report/ranks.h"

struct overview {
    const struct profile *profile;
    struct breakdown whole; /* its pool holds the rest too */
    struct ranks ranks;
    metric_list metrics;
    struct losses losses;
    double overhead_ns;
    note_list notes;
};

/* False for want of memory; either way, call overview_clear afterwards. */
bool overview_build(struct overview *overview, const struct profile *profile);
void overview_clear(struct overview *overview);

#endif
