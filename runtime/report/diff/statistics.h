/* Is one set of runs different from another, and by how much? */
#ifndef PERFREGION_REPORT_DIFF_STATISTICS_H
#define PERFREGION_REPORT_DIFF_STATISTICS_H

#include <stdbool.h>
#include <stddef.h>

/* The chance that an interval misses the truth. */
#define INTERVAL_TAILS 0.05

/* Zeroed means empty. */
struct series {
    size_t count;
    double mean, squared_deviations;
};

void series_add(struct series *series, double value);
double variance_of_mean(const struct series *series);

/* Changes are fractions of the base: infinite if that is 0. Whatever is unknown is NAN. */
struct estimate {
    double base, changed; /* the two figures that are compared */
    double change;        /* needs a run on each side */
    double low, high;     /* the 95% interval; these need two runs on each side */
    double p_value;       /* of so large a difference if nothing changed */
    double t, freedom;    /* whence it came; 0 where there is no noise */
};

/* Welch's test, and Fieller's interval for the ratio of the means. With `exact`, a single run has
 * no noise. */
struct estimate estimate_change(const struct series *base, const struct series *changed,
                                bool exact);

/* The steps of any estimate. The first leaves all but the change unknown. The second tests a
 * difference that has this standard error, and returns half its interval's width, the margin. */
struct estimate estimate_of(double base, double changed);
double estimate_test(struct estimate *estimate, double difference, double error, double freedom);
void estimate_bound_difference(struct estimate *estimate, double margin);

/* The chance that Student's t is further than `t` from 0, and its inverse. */
double student_tails(double t, double degrees_of_freedom);
double critical_t(double tails, double degrees_of_freedom);

#endif
