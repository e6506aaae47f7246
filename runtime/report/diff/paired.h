/* The change between two programs that were run in pairs, on a machine that others use too. */
#ifndef PERFREGION_REPORT_DIFF_PAIRED_H
#define PERFREGION_REPORT_DIFF_PAIRED_H

#include "report/diff/statistics.h"

struct run_pair {
    double base, changed;
    double log_ratio, trust, key; /* for estimate_paired_change's own use */
};

/* There must be two pairs at least. It reorders them. */
struct estimate estimate_paired_change(struct run_pair *pairs, size_t count);

#endif
