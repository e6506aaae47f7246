#include "report/diff/comparison.h"

#include "report/util/failure.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* The chance that a comparison of unchanged code marks anything at all. It is half of the 5% that
 * we promise, since real noise is not quite normal. */
static const double FALSE_ALARM_RATE = 0.025;

static bool find_metrics(struct comparison *comparison) {
    struct pool *pool = &comparison->pool;
    if (!ARRAY_PUSH(pool, comparison->metrics, (struct figure){"time", true, {0}, NAN}) ||
        !ARRAY_PUSH(pool, comparison->metrics, (struct figure){"calls", false, {0}, NAN}))
        return false;
    const struct profile *base = comparison->sides[BASE].profile;
    const struct profile *changed = comparison->sides[NEW].profile;
    for (size_t i = 0; i < base->events.count; i++) {
        for (size_t k = 0; k < changed->events.count; k++) {
            const struct profile_event *a = &base->events.items[i], *b = &changed->events.items[k];
            struct figure metric = {a->name, a->flags & EVENT_NANOSECONDS, {i, k}, NAN};
            if (a->status == EVENT_OK && b->status == EVENT_OK && strcmp(a->name, b->name) == 0 &&
                !((a->flags ^ b->flags) & EVENT_USER_ONLY) &&
                !ARRAY_PUSH(pool, comparison->metrics, metric))
                return false;
        }
    }
    return true;
}

static bool set_limit(struct comparison *comparison, const struct limit *limit,
                      perfregion_error *error) {
    if (!comparison->pairs.count)
        return FAIL(error, "--fail-above has nothing to judge: the profiles share no region");
    char known[160] = "";
    for (size_t i = 0; i < comparison->metrics.count; i++) {
        struct figure *metric = &comparison->metrics.items[i];
        if (strcmp(metric->name, limit->metric) == 0) {
            metric->limit = fmin(metric->limit, limit->percent / 100);
            return true;
        }
        size_t length = strlen(known);
        snprintf(known + length, sizeof known - length, "%s%s", i ? ", " : "", metric->name);
    }
    return FAIL(error, "--fail-above: '%.40s' was not measured in both profiles; they share %s",
                limit->metric, known);
}

static void add_run(const struct comparison *comparison, struct pair *pair, enum side side,
                    const struct row *row) {
    series_add(&pair->changes[METRIC_CALLS].runs[side], (double)row->calls);
    if (row->timed_calls)
        series_add(&pair->changes[METRIC_TIME].runs[side],
                   (double)row->total_ns / (double)row->timed_calls);
    for (size_t i = FIRST_EVENT_METRIC; i < comparison->metrics.count; i++) {
        const struct count *count = &row->counts[comparison->metrics.items[i].events[side]];
        if (count->calls)
            series_add(&pair->changes[i].runs[side], (double)count->value / (double)count->calls);
    }
}

static bool add_runs(struct comparison *comparison, enum side side) {
    const struct profile *profile = comparison->sides[side].profile;
    struct pair **pairs =
        pool_alloc(&comparison->pool, (profile->regions.count + 1) * sizeof(struct pair *));
    for (size_t i = 0; pairs && i < comparison->pairs.count; i++)
        pairs[comparison->pairs.items[i]->regions[side]->id] = comparison->pairs.items[i];
    bool going = pairs != NULL;
    for (size_t i = 0; going && i < profile->runs.count; i++) {
        const thread_list *threads = &profile->runs.items[i]->threads;
        struct breakdown run;
        going = breakdown_build(&run, profile, threads->items, threads->count);
        for (size_t k = 0; going && k < run.regions.count; k++)
            if (pairs[run.regions.items[k]->region->id])
                add_run(comparison, pairs[run.regions.items[k]->region->id], side,
                        run.regions.items[k]);
        breakdown_clear(&run);
    }
    return going;
}

static bool place_region(struct comparison *comparison, enum side side,
                         const struct profile_region *region,
                         const struct profile_region *partner) {
    struct pool *pool = &comparison->pool;
    if (!partner)
        return ARRAY_PUSH(pool, comparison->unmatched[side], region);
    if (side == BASE)
        return true;
    struct pair *pair =
        pool_alloc(pool, sizeof *pair + comparison->metrics.count * sizeof *pair->changes);
    if (!pair)
        return false;
    pair->regions[BASE] = partner;
    pair->regions[NEW] = region;
    return ARRAY_PUSH(pool, comparison->pairs, pair);
}

static bool find_pairs(struct comparison *comparison) {
    struct matching matching;
    if (!match_regions(&matching, &comparison->pool, comparison->sides))
        return false;
    for (enum side side = BASE; side < SIDES; side++) {
        const row_list *rows = &comparison->sides[side].whole.regions;
        for (size_t i = 0; i < rows->count; i++) {
            const struct profile_region *region = rows->items[i]->region;
            if (!place_region(comparison, side, region, matching.partners[side][region->id]))
                return false;
        }
    }
    return true;
}

/* How many chances noise has to look like a change. */
struct chances {
    double shown, limited;
};

static struct chances estimate_all(struct comparison *comparison) {
    struct chances chances = {0, 0};
    for (size_t i = 0; i < comparison->pairs.count; i++) {
        for (size_t k = 0; k < comparison->metrics.count; k++) {
            struct change *change = &comparison->pairs.items[i]->changes[k];
            change->estimate = estimate_change(&change->runs[BASE], &change->runs[NEW]);
            bool noisy = change->estimate.low < change->estimate.high;
            chances.shown += noisy;
            chances.limited += noisy && !isnan(comparison->metrics.items[k].limit);
        }
    }
    return chances;
}

/* Bonferroni's correction: the more that is compared, the stronger the evidence must be. */
static void judge(struct change *change, double limit, struct chances chances) {
    const struct estimate *estimate = &change->estimate;
    if (isnan(estimate->p_value)) {
        change->verdict = VERDICT_UNKNOWN;
        change->undecided = estimate->change > limit;
        return;
    }
    change->fails =
        estimate->low > limit && estimate->p_value * fmax(chances.limited, 1) < FALSE_ALARM_RATE;
    if (change->fails || estimate->p_value * fmax(chances.shown, 1) < FALSE_ALARM_RATE)
        change->verdict = estimate->change > 0 ? VERDICT_HIGHER : VERDICT_LOWER;
    else
        change->verdict =
            estimate->low > 0 || estimate->high < 0 ? VERDICT_POSSIBLE : VERDICT_NO_CHANGE;
}

static void judge_all(struct comparison *comparison) {
    struct chances chances = estimate_all(comparison);
    for (size_t i = 0; i < comparison->pairs.count; i++) {
        for (size_t k = 0; k < comparison->metrics.count; k++) {
            struct change *change = &comparison->pairs.items[i]->changes[k];
            judge(change, comparison->metrics.items[k].limit, chances);
            comparison->failures += change->fails;
            comparison->undecided += change->undecided;
        }
    }
}

bool comparison_build(struct comparison *comparison, const struct overview sides[SIDES],
                      const struct limit *limits, size_t limit_count, perfregion_error *error) {
    *comparison = (struct comparison){{.budget = sides[NEW].profile->pool.budget}, .sides = sides};
    if (!find_metrics(comparison) || !find_pairs(comparison) || !add_runs(comparison, NEW))
        return fail_for_memory(error, comparison->pool.budget);
    if (!add_runs(comparison, BASE)) {
        struct budget *of_base = sides[BASE].profile->pool.budget;
        return fail_for_memory(error, of_base->exceeded ? of_base : comparison->pool.budget);
    }
    for (size_t i = 0; i < limit_count; i++)
        if (!set_limit(comparison, &limits[i], error))
            return false;
    judge_all(comparison);
    return true;
}

void comparison_clear(struct comparison *comparison) {
    pool_clear(&comparison->pool);
}
