/* The change is the centre of the pairs' log ratios, where whatever slows both runs of a pair
 * cancels. Other work only ever adds time, so slow pairs are trusted less. A pair in which one run
 * was disturbed is an outlier, which Tukey's biweight leaves out. None of this looks at which side
 * was the slower, so none of it favours a side. */
#include "report/diff/paired.h"

#include "report/util/array.h"

#include <math.h>

/* Fewer pairs say too little of their own spread for any to be set aside. */
enum { FEWEST_FOR_OUTLIERS = 10, REACH_IN_DEVIATIONS = 9, FITTING_ROUNDS = 20 };

/* The fastest share of the pairs is trusted in full, and one that is so much slower, by half. */
static const double QUIET_SHARE = 0.2, HALF_TRUSTED = 0.15;

/* A ratio counts less the further it is from the centre, and from `reach` on not at all. */
struct biweight {
    double centre, reach;
};

/* Student's paired test, for figures that have no logarithm. */
static struct estimate estimate_differences(const struct run_pair *pairs, size_t count) {
    struct series base = {0}, changed = {0}, differences = {0};
    for (size_t i = 0; i < count; i++) {
        series_add(&base, pairs[i].base);
        series_add(&changed, pairs[i].changed);
        series_add(&differences, pairs[i].changed - pairs[i].base);
    }
    struct estimate estimate = estimate_of(base.mean, changed.mean);
    double error = sqrt(variance_of_mean(&differences));
    estimate_bound_difference(&estimate,
                              estimate_test(&estimate, differences.mean, error, (double)count - 1));
    return estimate;
}

static int by_key(const void *left, const void *right) {
    return COMPARE(((const struct run_pair *)left)->key, ((const struct run_pair *)right)->key);
}

/* Sorts the pairs, and returns the key below which that share of the trust lies. */
static double quantile_of_keys(struct run_pair *pairs, size_t count, double share) {
    array_sort(pairs, count, sizeof *pairs, by_key);
    double left = 0;
    for (size_t i = 0; i < count; i++)
        left += share * pairs[i].trust;
    size_t index = 0;
    while (index + 1 < count && (left -= pairs[index].trust) >= 0)
        index++;
    return pairs[index].key;
}

static void distrust_slow_pairs(struct run_pair *pairs, size_t count) {
    for (size_t i = 0; i < count; i++)
        pairs[i].key = log(pairs[i].base) + pairs[i].log_ratio / 2;
    double quiet = quantile_of_keys(pairs, count, QUIET_SHARE);
    for (size_t i = 0; i < count; i++)
        pairs[i].trust = 1 / (1 + pow(fmax(pairs[i].key - quiet, 0) / HALF_TRUSTED, 2));
}

static struct biweight start_from_medians(struct run_pair *pairs, size_t count) {
    for (size_t i = 0; i < count; i++)
        pairs[i].key = pairs[i].log_ratio;
    double median = quantile_of_keys(pairs, count, 0.5);
    for (size_t i = 0; i < count; i++)
        pairs[i].key = fabs(pairs[i].log_ratio - median);
    double deviation = quantile_of_keys(pairs, count, 0.5);
    /* Where most pairs are alike, as counts often are, the least step is the unit. */
    for (size_t i = 0; i < count && deviation < 1e-12; i++)
        deviation = pairs[i].key;
    return (struct biweight){median, deviation > 0 ? REACH_IN_DEVIATIONS * deviation : INFINITY};
}

static double squared_offset(const struct biweight *fit, const struct run_pair *pair) {
    return fmin(pow((pair->log_ratio - fit->centre) / fit->reach, 2), 1);
}

static double weight_of(const struct biweight *fit, const struct run_pair *pair) {
    return pair->trust * pow(1 - squared_offset(fit, pair), 2);
}

static void move_centre(struct biweight *fit, const struct run_pair *pairs, size_t count) {
    double shift = 0, weights = 0;
    for (size_t i = 0; i < count; i++) {
        shift += weight_of(fit, &pairs[i]) * (pairs[i].log_ratio - fit->centre);
        weights += weight_of(fit, &pairs[i]);
    }
    fit->centre += shift / weights;
}

static struct estimate estimate_from(const struct biweight *fit, const struct run_pair *pairs,
                                     size_t count) {
    double weights = 0, squared_weights = 0, log_base = 0, squares = 0, slope = 0;
    for (size_t i = 0; i < count; i++) {
        double weight = weight_of(fit, &pairs[i]), offset = squared_offset(fit, &pairs[i]);
        weights += weight;
        squared_weights += weight * weight;
        log_base += weight * log(pairs[i].base);
        squares += pow(weight * (pairs[i].log_ratio - fit->centre), 2);
        slope += pairs[i].trust * (1 - offset) * (1 - 5 * offset);
    }
    double worth = fmax(weights * weights / squared_weights, 2); /* in pairs of equal weight */
    double error = sqrt(squares * worth / (worth - 1)) / fmax(slope, weights / 4);
    /* A spread that the data themselves chose is worth fewer degrees of freedom. */
    double freedom = fmax(isinf(fit->reach) ? worth - 1 : 0.7 * (worth - 2), 1);
    double base = exp(log_base / weights);
    struct estimate estimate = estimate_of(base, base * exp(fit->centre));
    double margin = estimate_test(&estimate, fit->centre, error, freedom);
    estimate.change = expm1(fit->centre);
    estimate.low = expm1(fit->centre - margin);
    estimate.high = expm1(fit->centre + margin);
    return estimate;
}

struct estimate estimate_paired_change(struct run_pair *pairs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (pairs[i].base <= 0 || pairs[i].changed <= 0)
            return estimate_differences(pairs, count);
        pairs[i].log_ratio = log(pairs[i].changed / pairs[i].base);
        pairs[i].trust = 1;
    }
    struct biweight fit = {0, INFINITY};
    if (count >= FEWEST_FOR_OUTLIERS) {
        distrust_slow_pairs(pairs, count);
        fit = start_from_medians(pairs, count);
    }
    for (int round = 0; round < FITTING_ROUNDS; round++)
        move_centre(&fit, pairs, count);
    return estimate_from(&fit, pairs, count);
}
