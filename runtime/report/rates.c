#include "report/rates.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_MODIFIERS = 12 };

static const struct recipe {
    const char *name, *numerator, *denominators[2];
    bool is_share;
} recipes[] = {
    {"IPC", "instructions", {"cycles", "cpu-cycles"}, false},
    {"branch-miss-rate", "branch-misses", {"branches", "branch-instructions"}, true},
    {"cache-miss-rate", "cache-misses", {"cache-references"}, true},
    {"L1d-miss-rate", "L1-dcache-load-misses", {"L1-dcache-loads"}, true},
    {"L1i-miss-rate", "L1-icache-load-misses", {"L1-icache-loads"}, true},
    {"LLC-miss-rate", "LLC-load-misses", {"LLC-loads"}, true},
    {"dTLB-miss-rate", "dTLB-load-misses", {"dTLB-loads"}, true},
    {"iTLB-miss-rate", "iTLB-load-misses", {"iTLB-loads"}, true},
};

/* If the event was counted and has this name, its modifiers, such as ":u" or "". Else NULL. */
static const char *modifiers_of(const struct profile_event *event, const char *name) {
    if (!name || event->status != EVENT_OK || strncmp(event->name, name, strlen(name)) != 0)
        return NULL;
    const char *rest = event->name + strlen(name);
    return !*rest || (*rest == ':' && strlen(rest) <= LONGEST_MODIFIERS) ? rest : NULL;
}

static void find_rate(struct rates *rates, const struct profile *profile,
                      const struct recipe *recipe, size_t numerator) {
    const struct profile_event *events = profile->events.items;
    const char *wanted = modifiers_of(&events[numerator], recipe->numerator);
    for (size_t i = 0; wanted && i < profile->events.count; i++) {
        const char *modifiers = modifiers_of(&events[i], recipe->denominators[0]);
        modifiers = modifiers ? modifiers : modifiers_of(&events[i], recipe->denominators[1]);
        if (!modifiers || strcmp(modifiers, wanted) != 0)
            continue;
        struct rate *rate = &rates->items[rates->count++];
        *rate = (struct rate){"", recipe->is_share, numerator, i};
        snprintf(rate->name, sizeof rate->name, "%s%s", recipe->name, wanted);
        return;
    }
}

void rates_find(struct rates *rates, const struct profile *profile) {
    rates->count = 0;
    for (size_t event = 0; event < profile->events.count; event++)
        for (size_t i = 0; i < COUNT_OF(recipes); i++)
            find_rate(rates, profile, &recipes[i], event);
}

double rate_value(const struct rate *rate, const struct row *row) {
    const struct count *above = &row->counts[rate->numerator];
    const struct count *below = &row->counts[rate->denominator];
    return above->calls && above->calls == below->calls && below->value
               ? (double)above->value / (double)below->value
               : NAN;
}
