#include "report/diff/doubts.h"

#include <string.h>

struct doubter {
    note_list *doubts;
    const struct comparison *comparison;
    const struct profile *profiles[SIDES];
    struct pool *pool;
    bool failed;
};

/* `text` is NULL if there was no memory for it. */
static void doubt(struct doubter *doubter, bool warning, const char *kind, const char *text) {
    doubter->failed |= !text || !ARRAY_PUSH(doubter->pool, *doubter->doubts,
                                            (struct report_note){kind, warning, true, text});
}

static bool is_all_before(const struct profile *earlier, const struct profile *later) {
    return earlier->runs.count && later->runs.count &&
           earlier->runs.items[earlier->runs.count - 1]->start_realtime_ns <
               later->runs.items[0]->start_realtime_ns;
}

static bool shows_a_change_in_time(const struct comparison *comparison) {
    for (size_t i = 0; i < comparison->pairs.count; i++)
        for (size_t k = 0; k < comparison->figures.count; k++)
            if (comparison->figures.items[k].is_time &&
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
                 {PROCESS_BUDGETED, "--budget"},
                 {PROCESS_SIMULATED, "--simulate"},
                 {PROCESS_BUDGETED, "--budget"}};
    const struct profile *base = doubter->profiles[BASE], *changed = doubter->profiles[NEW];
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        if ((base->flags ^ changed->flags) & modes[i].flag)
            doubt(doubter, true, "different-modes",
                  pool_printf(doubter->pool,
                              "Only %s was recorded with %s, which changes what measuring costs.",
                              (base->flags & modes[i].flag ? base : changed)->directory,
                              modes[i].option));
    if ((base->flags | changed->flags) & PROCESS_BUDGETED)
        doubt(doubter, false, "estimated",
              "With --budget, the figures of short, hot regions are estimates.");
    if (strcmp(first_launch(base)->only, first_launch(changed)->only) != 0 ||
        strcmp(first_launch(base)->skip, first_launch(changed)->skip) != 0)
        doubt(doubter, true, "different-modes",
              "The profiles were recorded with different --only or --skip, which changes self "
              "times and what measuring costs.");
}

static void doubt_left_out(struct doubter *doubter, enum side side, const char *name,
                           enum figure_kind kind) {
    const struct figure *figure = figure_named(&doubter->comparison->figures, name);
    if (!figure || figure->kind != kind)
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
            doubt_left_out(doubter, side, profile->events.items[i].name, FIGURE_EVENT);
    for (size_t i = 0; i < metrics->count; i++)
        if (!metrics->items[i].problem && !are_simulated(doubter->comparison->sides))
            doubt_left_out(doubter, side, metrics->items[i].definition.name, FIGURE_METRIC);
}

bool doubts_find(note_list *doubts, struct comparison *comparison, bool shows_possible_changes) {
    struct doubter doubter = {doubts,
                              comparison,
                              {comparison->sides[BASE].profile, comparison->sides[NEW].profile},
                              &comparison->pool,
                              false};
    if (shows_possible_changes)
        doubt(&doubter, false, "possible-changes",
              "A change that ends in '?' could be chance, among so many figures.");
    doubt_order(&doubter);
    doubt_machines(&doubter);
    doubt_modes(&doubter);
    doubt_events(&doubter, BASE);
    doubt_events(&doubter, NEW);
    return !doubter.failed;
}
