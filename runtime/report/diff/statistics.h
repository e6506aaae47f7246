/* Is the mean of one set of runs different from that of another, and by how much? */
#ifndef PERFREGION_REPORT_DIFF_STATISTICS_H
#define PERFREGION_REPORT_DIFF_STATISTICS_H

#include <stddef.h>

/* Zeroed means empty. */
struct series {
    size_t count;
    double mean, squared_deviations;
};

void series_add(struct series *series, double value);

/* Changes are fractions of the base's mean: INFINITY if that is 0, NAN if unknown. */
struct estimate {
    double change;    /* needs a run on each side */
    double low, high; /* the 95% interval; these need two runs on each side */
    double p_value;   /* of so large a difference if nothing changed */
};

/* Welch's test, and Fieller's interval for the ratio of the means. */
struct estimate estimate_change(const struct series *base, const struct series *changed);

/* The chance that Student's t is further than `t` from 0. */
double student_tails(double t, double degrees_of_freedom);

#endif
