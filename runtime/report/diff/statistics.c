#include "report/diff/statistics.h"

#include <math.h>

static const double INTERVAL_TAILS = 0.05;

void series_add(struct series *series, double value) {
    double before = value - series->mean;
    series->mean += before / (double)++series->count;
    series->squared_deviations += before * (value - series->mean);
}

static double log_gamma(double x) {
    int sign;
    return lgamma_r(x, &sign);
}

/* The regularised incomplete beta function, by its continued fraction (DLMF 8.17.22) and Lentz's
 * method. It converges quickly for x below (a + 1) / (a + b + 2). */
static double beta_fraction(double a, double b, double x) {
    enum { MOST_TERMS = 1000 };
    double fraction = 1, c = 1, d = 0;
    for (int term = 1; term <= MOST_TERMS; term++) {
        double m = floor(term / 2.0);
        double numerator = term % 2 ? -(a + m) * (a + b + m) * x : m * (b - m) * x;
        numerator /= (a + term - 1) * (a + term);
        d = 1 / (1 + numerator * d);
        c = 1 + numerator / c;
        fraction *= c * d;
        if (fabs(c * d - 1) < 1e-12)
            break;
    }
    double log_beta = log_gamma(a) + log_gamma(b) - log_gamma(a + b);
    return exp(a * log(x) + b * log1p(-x) - log_beta) / (a * fraction);
}

double student_tails(double t, double degrees_of_freedom) {
    double a = degrees_of_freedom / 2, b = 0.5;
    double x = degrees_of_freedom / (degrees_of_freedom + t * t);
    return x < (a + 1) / (a + b + 2) ? beta_fraction(a, b, x) : 1 - beta_fraction(b, a, 1 - x);
}

static double critical_t(double degrees_of_freedom) {
    double low = 1.9, high = 12.8; /* for infinitely many degrees of freedom, and for one */
    while (high - low > 1e-6) {
        double middle = (low + high) / 2;
        if (student_tails(middle, degrees_of_freedom) > INTERVAL_TAILS)
            low = middle;
        else
            high = middle;
    }
    return high;
}

static double variance_of_mean(const struct series *series) {
    return series->squared_deviations / (double)(series->count - 1) / (double)series->count;
}

/* The ratios r for which `changed - r * base` is within t standard errors of 0. Means are never
 * negative. A base that could itself be 0 leaves the ratio unbounded above. */
static void bound_ratio(struct estimate *estimate, const struct series *base,
                        const struct series *changed, double t) {
    double square = base->mean * base->mean - t * t * variance_of_mean(base);
    double product = base->mean * changed->mean;
    double constant = changed->mean * changed->mean - t * t * variance_of_mean(changed);
    double sum = product + sqrt(fmax(product * product - square * constant, 0));
    estimate->low = constant > 0 ? constant / sum - 1 : -1;
    estimate->high = square > 0 ? sum / square - 1 : INFINITY;
}

struct estimate estimate_change(const struct series *base, const struct series *changed) {
    struct estimate estimate = {NAN, NAN, NAN, NAN};
    if (!base->count || !changed->count)
        return estimate;
    double difference = changed->mean - base->mean;
    estimate.change = difference == 0 ? 0 : base->mean > 0 ? difference / base->mean : INFINITY;
    if (base->count < 2 || changed->count < 2)
        return estimate;

    double of_base = variance_of_mean(base), of_changed = variance_of_mean(changed);
    double variance = of_base + of_changed;
    if (variance == 0) {
        estimate.low = estimate.high = estimate.change;
        estimate.p_value = difference == 0;
        return estimate;
    }
    double freedom = variance * variance /
                     (of_base * of_base / (double)(base->count - 1) +
                      of_changed * of_changed / (double)(changed->count - 1));
    estimate.p_value = student_tails(difference / sqrt(variance), freedom);
    bound_ratio(&estimate, base, changed, critical_t(freedom));
    return estimate;
}
