/* Ratios of two events, such as instructions per cycle. */
#ifndef PERFREGION_REPORT_RATES_H
#define PERFREGION_REPORT_RATES_H

#include "report/breakdown.h"

struct rate {
    char name[48];
    bool is_share;                 /* shown as a percentage */
    size_t numerator, denominator; /* in the profile's events */
};

struct rates {
    struct rate items[PROFILE_MAX_EVENTS];
    size_t count;
};

/* Those whose two events were counted, with the same modifiers. */
void rates_find(struct rates *rates, const struct profile *profile);

/* NAN unless both counts cover the same calls, and the denominator is above 0. */
double rate_value(const struct rate *rate, const struct row *row);

#endif
