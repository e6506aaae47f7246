#include "report/diff/comparison.h"

#include "report/diff/paired.h"
#include "report/util/failure.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* The chance that a comparison of unchanged code marks anything at all. It is half of the 5% that
 * we promise, since real noise is not quite normal. */
static const double FALSE_ALARM_RATE = 0.025;

/* The runs of a side, if one `compare` made all of both sides; else 0. */
static size_t count_paired_runs(const struct overview sides[SIDES]) {
    const char *id = NULL;
    size_t most = 0;
    for (enum side side = BASE; side < SIDES; side++) {
        const struct profile *profile = sides[side].profile;
        for (size_t i = 0; i < profile->runs.count; i++) {
            id = id ? id : profile->runs.items[i]->id;
            if (strncmp(id, PAIRED_RUN_PREFIX, strlen(PAIRED_RUN_PREFIX)) != 0 ||
                strcmp(id, profile->runs.items[i]->id) != 0)
                return 0;
        }
        most = profile->runs.count > most ? profile->runs.count : most;
    }
    return most;
}

static size_t count_unmatched(const struct comparison *comparison) {
    return comparison->unmatched[BASE].count + comparison->unmatched[NEW].count;
}

static bool set_limit(struct comparison *comparison, const struct limit *limit,
                      perfregion_error *error) {
    struct figure *figure = figure_named(&comparison->figures, limit->figure);
    if (figure) {
        figure->limit = fmin(figure->limit, limit->percent / 100);
        return true;
    }
    char known[160] = "";
    for (size_t i = 0; i < comparison->figures.count; i++) {
        size_t length = strlen(known);
        snprintf(known + length, sizeof known - length, "%s%s", i ? ", " : "",
                 comparison->figures.items[i].name);
    }
    return FAIL(error, "--fail-above: '%.40s' was not measured in both profiles; they share %s",
                limit->figure, known);
}

static bool set_gates(struct comparison *comparison, perfregion_error *error) {
    const struct gates *gates = comparison->gates;
    comparison->failures = gates->unmatched ? count_unmatched(comparison) : 0;
    if (!comparison->pairs.count && !comparison->failures &&
        (gates->limit_count || gates->unmatched))
        return FAIL(error, "--fail-%s has nothing to judge: the profiles share no region",
                    gates->limit_count ? "above" : "unmatched");
    for (size_t i = 0; i < gates->limit_count; i++)
        if (!set_limit(comparison, &gates->limits[i], error))
            return false;
    return true;
}

static void add_run(const struct comparison *comparison, struct pair *pair, enum side side,
                    uint32_t repeat, const struct row *row) {
    for (size_t i = 0; i < comparison->figures.count; i++) {
        double value = figure_value(&comparison->figures.items[i], comparison->sides, side, row);
        if (!isnan(value))
            series_add(&pair->changes[i].runs[side], value);
        if (repeat < comparison->paired_runs)
            pair->changes[i].by_repeat[side][repeat] = value;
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
                        profile->runs.items[i]->repeat, run.regions.items[k]);
        breakdown_clear(&run);
    }
    return going;
}

static bool make_room_for_repeats(struct comparison *comparison, struct pair *pair) {
    size_t runs = comparison->paired_runs, count = SIDES * comparison->figures.count * runs;
    double *values = pool_alloc(&comparison->pool, count * sizeof *values);
    for (size_t i = 0; values && i < count; i++)
        values[i] = NAN;
    for (size_t i = 0; values && i < SIDES * comparison->figures.count; i++)
        pair->changes[i / SIDES].by_repeat[i % SIDES] = values + i * runs;
    return values;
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
        pool_alloc(pool, sizeof *pair + comparison->figures.count * sizeof *pair->changes);
    if (!pair || (comparison->paired_runs && !make_room_for_repeats(comparison, pair)))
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

/* `scratch` has room for the paired runs. */
static struct estimate estimate_one(const struct comparison *comparison,
                                    const struct change *change, struct run_pair *scratch) {
    size_t count = 0;
    for (size_t i = 0; i < comparison->paired_runs; i++) {
        scratch[count] =
            (struct run_pair){change->by_repeat[BASE][i], .changed = change->by_repeat[NEW][i]};
        count += !isnan(scratch[count].base) && !isnan(scratch[count].changed);
    }
    bool noisy =
        change->runs[BASE].squared_deviations > 0 || change->runs[NEW].squared_deviations > 0;
    return count >= 2 && noisy ? estimate_paired_change(scratch, count)
                               : estimate_change(&change->runs[BASE], &change->runs[NEW],
                                                 are_simulated(comparison->sides));
}

/* Bonferroni's correction: the more chances noise has, the stronger the evidence must be. */
static bool estimate_all(struct comparison *comparison) {
    struct run_pair *scratch =
        pool_alloc(&comparison->pool, (comparison->paired_runs + 1) * sizeof *scratch);
    double chances = 0, limited_chances = 0;
    for (size_t i = 0; scratch && i < comparison->pairs.count; i++) {
        for (size_t k = 0; k < comparison->figures.count; k++) {
            struct change *change = &comparison->pairs.items[i]->changes[k];
            change->estimate = estimate_one(comparison, change, scratch);
            bool noisy = change->estimate.low < change->estimate.high;
            chances += noisy;
            limited_chances += noisy && !isnan(comparison->figures.items[k].limit);
        }
    }
    comparison->p_to_mark = FALSE_ALARM_RATE / fmax(chances, 1);
    comparison->p_to_fail = FALSE_ALARM_RATE / fmax(limited_chances, 1);
    return scratch;
}

static void judge(const struct comparison *comparison, struct change *change, double limit) {
    const struct estimate *estimate = &change->estimate;
    if (isnan(estimate->p_value)) {
        change->verdict = VERDICT_UNKNOWN;
        change->undecided = estimate->change > limit;
        return;
    }
    change->fails = estimate->low > limit && estimate->p_value < comparison->p_to_fail;
    if (change->fails || estimate->p_value < comparison->p_to_mark)
        change->verdict = estimate->change > 0 ? VERDICT_HIGHER : VERDICT_LOWER;
    else
        change->verdict =
            estimate->low > 0 || estimate->high < 0 ? VERDICT_POSSIBLE : VERDICT_NO_CHANGE;
}

static bool judge_figure(struct comparison *comparison, size_t index, perfregion_error *error) {
    const struct figure *figure = &comparison->figures.items[index];
    bool has_value = !comparison->pairs.count;
    for (size_t i = 0; i < comparison->pairs.count; i++) {
        struct change *change = &comparison->pairs.items[i]->changes[index];
        judge(comparison, change, figure->limit);
        comparison->failures += change->fails;
        comparison->undecided += change->undecided;
        has_value |= !isnan(change->estimate.change);
    }
    /* Times and counts that are lost have their warnings. */
    return has_value || isnan(figure->limit) || figure->kind < FIGURE_METRIC ||
           FAIL(error, "--fail-above: '%.70s' has no value in any region of both profiles",
                figure->name);
}

bool comparison_build(struct comparison *comparison, const struct overview sides[SIDES],
                      const struct gates *gates, perfregion_error *error) {
    *comparison = (struct comparison){{.budget = sides[NEW].profile->pool.budget},
                                      sides,
                                      gates,
                                      .paired_runs = count_paired_runs(sides)};
    if (!figures_find(&comparison->figures, &comparison->pool, sides) || !find_pairs(comparison) ||
        !add_runs(comparison, NEW))
        return fail_for_memory(error, comparison->pool.budget);
    if (!add_runs(comparison, BASE)) {
        struct budget *of_base = sides[BASE].profile->pool.budget;
        return fail_for_memory(error, of_base->exceeded ? of_base : comparison->pool.budget);
    }
    if (!set_gates(comparison, error))
        return false;
    if (!estimate_all(comparison))
        return fail_for_memory(error, comparison->pool.budget);
    for (size_t i = 0; i < comparison->figures.count; i++)
        if (!judge_figure(comparison, i, error))
            return false;
    return true;
}

void comparison_clear(struct comparison *comparison) {
    pool_clear(&comparison->pool);
}
