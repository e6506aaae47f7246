/* Samples cannot tell how long a call is. So while the program runs, the candidates take turns
 * with its hardware breakpoints. Once one is hit often, it has them to itself for a moment, which
 * gives the time between its calls. Where there are no breakpoints, none is too short. */
#ifndef PERFREGION_CLI_SUGGEST_CALL_RATES_H
#define PERFREGION_CLI_SUGGEST_CALL_RATES_H

#include "cli/suggest/choice.h"
#include "cli/suggest/sampler.h"

enum { CALL_RATES_SLOTS = 4 };

/* Starts zeroed but for its pool. */
struct call_rates {
    struct pool *pool;
    struct map by_name, too_short; /* by name */
    ARRAY(struct watched_function *) all;
    size_t next;
    struct watched_function *armed[CALL_RATES_SLOTS];
    size_t armed_count;
    double rest_until_ns; /* of sampled time */
};

/* Gives each a few more turns, unless enough is known of it. */
void call_rates_watch(struct call_rates *rates, const candidate_list *candidates,
                      uint64_t all_samples);

/* Returns whether hits have slowed the program down since the last call. */
bool call_rates_tick(struct call_rates *rates, const struct child_sampler *sampler);

/* The longest that the next tick may wait. */
uint64_t call_rates_pause_ns(const struct call_rates *rates, const struct child_sampler *sampler);

void call_rates_disarm(struct call_rates *rates);

#endif
