#include "report/diff/doubts.h"

#include "report/model/patterns.h"
#include "report/util/units.h"

#include <math.h>
#include <string.h>

struct doubter {
    note_list *doubts;
    const struct comparison *comparison;
    const struct profile *profiles[SIDES];
    struct pool *pool;
};

static void doubt(struct doubter *doubter, bool warning, const char *kind, const char *text) {
    ARRAY_PUSH(doubter->pool, *doubter->doubts, (struct report_note){kind, warning, true, text});
}

static bool is_all_before(const struct profile *earlier, const struct profile *later) {
    return earlier->runs.count && later->runs.count &&
           earlier->runs.items[earlier->runs.count - 1]->start_realtime_ns <
               later->runs.items[0]->start_realtime_ns;
}

static bool shows_a_change_in_time(const struct comparison *comparison) {
    for (size_t i = 0; i < comparison->pairs.count; i++)
        for (size_t k = 0; k < comparison->figures.count; k++)
            if (figure_is_time(&comparison->figures.items[k]) &&
                comparison->pairs.items[i]->changes[k].verdict >= VERDICT_POSSIBLE)
                return true;
    return false;
}

static void doubt_order(struct doubter *doubter) {
    const struct profile *base = doubter->profiles[BASE], *changed = doubter->profiles[NEW];
    if ((is_all_before(base, changed) || is_all_before(changed, base)) &&
        shows_a_change_in_time(doubter->comparison))
        doubt(doubter, true, "not-interleaved",
              "The runs were not interleaved, so a difference in time may be drift of the "
              "machine. 'perfregion compare' runs the two sides in turn.");
}

static bool ran_on(const struct profile *profile, const char *host) {
    for (size_t i = 0; i < profile->processes.count; i++)
        if (strcmp(profile->processes.items[i]->host, host) == 0)
            return true;
    return !profile->processes.count || !*host;
}

static void doubt_machines(struct doubter *doubter) {
    for (enum side side = BASE; side < SIDES; side++) {
        const struct profile *own = doubter->profiles[side], *other = doubter->profiles[!side];
        for (size_t i = 0; i < own->processes.count; i++) {
            const char *host = own->processes.items[i]->host;
            if ((i && strcmp(host, own->processes.items[i - 1]->host) == 0) || ran_on(other, host))
                continue;
            doubt(doubter, true, "different-machines",
                  pool_printf(
                      doubter->pool,
                      "The profiles are from different machines: %s ran on %s, and %s on %s.",
                      own->directory, host, other->directory, other->processes.items[0]->host));
            return;
        }
    }
}

static const struct launch *first_launch(const struct profile *profile) {
    static const struct launch none = {.only = "", .skip = ""};
    return profile->runs.count && profile->runs.items[0]->launches.count
               ? profile->runs.items[0]->launches.items
               : &none;
}

static void doubt_modes(struct doubter *doubter) {
    static const struct {
        uint32_t flag;
        const char *option;
    } modes[] = {{PROCESS_TRACED, "--trace"},
                 {PROCESS_SAMPLED, "--sample"},
                 {PROCESS_WEIGHTED | PROCESS_BUDGETED, "--budget"},
                 {PROCESS_SIMULATED, "--simulate"}};
    const struct profile *base = doubter->profiles[BASE], *changed = doubter->profiles[NEW];
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        if ((base->flags ^ changed->flags) & modes[i].flag)
            doubt(doubter, true, "different-modes",
                  pool_printf(doubter->pool,
                              "Only %s was recorded with %s, which changes what measuring costs.",
                              (base->flags & modes[i].flag ? base : changed)->directory,
                              modes[i].option));
    if ((base->flags | changed->flags) & (PROCESS_WEIGHTED | PROCESS_BUDGETED))
        doubt(doubter, false, "estimated",
              "With --budget, the times of short, hot regions are estimates. Of a region that was "
              "switched off, only the time per run is compared.");
    if (strcmp(first_launch(base)->only, first_launch(changed)->only) != 0 ||
        strcmp(first_launch(base)->skip, first_launch(changed)->skip) != 0)
        doubt(doubter, true, "different-modes",
              "The profiles were recorded with different --only or --skip, which changes self "
              "times and what measuring costs.");
}

static void doubt_left_out(struct doubter *doubter, enum side side, const char *name,
                           enum column_source source) {
    const struct figure *figure = figure_named(&doubter->comparison->figures, name);
    if (!figure || !figure_is_from(figure, source))
        doubt(doubter, false, "different-events",
              pool_printf(doubter->pool,
                          "%s: %s is left out: the other profile did not count the same.",
                          doubter->profiles[side]->directory, name));
}

static void doubt_events(struct doubter *doubter, enum side side) {
    const struct profile *profile = doubter->profiles[side];
    const metric_list *metrics = &doubter->comparison->sides[side].metrics;
    for (size_t i = 0; i < profile->events.count; i++)
        if (profile->events.items[i].status == EVENT_OK)
            doubt_left_out(doubter, side, profile->events.items[i].name, FROM_EVENT);
    for (size_t i = 0; i < metrics->count; i++)
        if (!metrics->items[i].problem && !metric_is_bare_event(&metrics->items[i]) &&
            !are_simulated(doubter->comparison->sides))
            doubt_left_out(doubter, side, metrics->items[i].definition.name, FROM_FORMULA);
}

/* Of the figures that the verdict rests on, those with something in common. */
struct selection {
    size_t figures, set_aside[SIDES];
    double weight; /* of the foremost, which the rest is about */
    const char *name;
    const struct estimate *estimate;
};

/* 0 leaves the change out. */
typedef double change_weigher(const struct change *change);

static struct selection select_changes(struct doubter *doubter, change_weigher *weigh) {
    const struct comparison *comparison = doubter->comparison;
    struct selection selection = {0};
    for (size_t i = 0; i < comparison->pairs.count; i++) {
        const struct pair *pair = comparison->pairs.items[i];
        for (size_t k = 0; k < comparison->figures.count; k++) {
            const struct figure *figure = &comparison->figures.items[k];
            double weight = k == 0 || !isnan(figure->limit) ? weigh(&pair->changes[k]) : 0;
            if (weight <= 0)
                continue;
            selection.figures++;
            selection.set_aside[BASE] += pair->changes[k].estimate.set_aside_of_base;
            selection.set_aside[NEW] += pair->changes[k].estimate.set_aside_of_new;
            if (weight <= selection.weight)
                continue;
            const char *label = region_label(doubter->pool, pair->regions[NEW]);
            selection.weight = weight;
            selection.name = pool_printf(doubter->pool, "%s's %s", label, figure->title);
            selection.estimate = &pair->changes[k].estimate;
        }
    }
    return selection;
}

/* Starts with a space, unless it is empty. */
static const char *tell_of_others(struct doubter *doubter, const struct selection *selection) {
    size_t others = selection->figures - 1;
    return others ? pool_printf(doubter->pool, " The same goes for %zu other figure%s.", others,
                                plural(others))
                  : "";
}

/* The most one-sided comes first. */
static double weigh_set_aside(const struct change *change) {
    double of_base = (double)change->estimate.set_aside_of_base,
           of_new = (double)change->estimate.set_aside_of_new;
    return of_base + of_new > 0 ? 1 + pow(of_new - of_base, 2) / (of_base + of_new) : 0;
}

static void doubt_set_aside(struct doubter *doubter) {
    struct selection selection = select_changes(doubter, weigh_set_aside);
    if (!selection.estimate)
        return;
    const char *all =
        selection.figures == 1
            ? ""
            : pool_printf(
                  doubter->pool,
                  " That is the most uneven of %zu figures, which in all set aside %zu and %zu.",
                  selection.figures, selection.set_aside[BASE], selection.set_aside[NEW]);
    doubt(doubter, false, "set-aside",
          pool_printf(doubter->pool,
                      "Runs set aside as disturbed, for %s: %zu of the base and %zu of the new.%s",
                      selection.name, selection.estimate->set_aside_of_base,
                      selection.estimate->set_aside_of_new, all));
}

static double weigh_slow_runs(const struct change *change) {
    return change->estimate.has_slow_runs ? 2 + change->estimate.change : 0;
}

/* A rise that counts for nothing only because the marks differ. */
static double weigh_marks(const struct change *change) {
    struct allowance allowance = change->allowance;
    allowance.fraction = fmax(allowance.fraction, 0);
    double excess = change->estimate.changed - allowed_value(allowance, change->estimate.base);
    bool is_sure = change->estimate.low > allowance.fraction;
    return is_sure && excess <= 0 && excess + change->slack_for_marks > 0 ? change->estimate.change
                                                                          : 0;
}

static void doubt_estimates(struct doubter *doubter) {
    struct selection selection = select_changes(doubter, weigh_slow_runs);
    if (selection.figures)
        doubt(doubter, false, "slow-runs",
              pool_printf(doubter->pool,
                          "Runs that are far from the rest keep to one side, so %s is the mean of "
                          "all runs.%s",
                          selection.name, tell_of_others(doubter, &selection)));
    selection = select_changes(doubter, weigh_marks);
    if (selection.figures)
        doubt(doubter, true, "different-marks",
              pool_printf(doubter->pool,
                          "Measuring cost the two sides so differently that it can explain the "
                          "rise in %s, which is not counted.%s "
                          "Use --skip on regions that only one side has inside it.",
                          selection.name, tell_of_others(doubter, &selection)));
}

static void doubt_matches(struct doubter *doubter) {
    const struct comparison *comparison = doubter->comparison;
    for (size_t i = 0; i < comparison->pairs.count; i++) {
        const struct pair *pair = comparison->pairs.items[i];
        if (pair->is_guess)
            doubt(doubter, true, "guessed-match",
                  pool_printf(doubter->pool,
                              "That %s is the base's %s is a guess, from their order in the file. "
                              "Give the region a name of its own.",
                              region_label(doubter->pool, pair->regions[NEW]),
                              region_label(doubter->pool, pair->regions[BASE])));
    }
}

void doubts_find(note_list *doubts, struct comparison *comparison, bool shows_possible_changes) {
    struct doubter doubter = {doubts,
                              comparison,
                              {comparison->sides[BASE].profile, comparison->sides[NEW].profile},
                              &comparison->pool};
    if (shows_possible_changes)
        doubt(&doubter, false, "possible-changes",
              "A change that ends in '?' could be chance, among so many figures.");
    patterns_note_misses(doubts, doubter.pool, doubter.profiles[NEW], doubter.profiles[BASE]);
    doubt_matches(&doubter);
    doubt_estimates(&doubter);
    doubt_set_aside(&doubter);
    doubt_order(&doubter);
    doubt_machines(&doubter);
    doubt_modes(&doubter);
    doubt_events(&doubter, BASE);
    doubt_events(&doubter, NEW);
}
