#include "cli/suggest/call_rates.h"

#include "cli/suggest/breakpoints.h"
#include "collectors/sampling/pace.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    TICK_NS = 1000000,
    TICKS_IN_A_TURN = 16,
    TICKS_IN_A_ROUND = 4 * TICKS_IN_A_TURN,
    OFTEN = 16,      /* hits in a tick */
    MOST_HITS = 200, /* for one function, since each distorts its share */
    MOST_VERDICTS = 5,
    MOST_TRIES = 20,
    WINDOW_US = 2000,
    /* Too short: calls that come closer together than this, or that by their share last less than
       that. */
    SHORTEST_INTERVAL_NS = 1000,
    SHORTEST_CALL_NS = 200
};

/* On some CPUs, a breakpoint that is never hit still makes a loop in its cache line seven times as
 * slow. So one near the running code gets a glance and then a rest, which bounds the error. */
enum { NEAR_BYTES = 128, GLANCE_NS = TICK_NS / 4, REST_PER_GLANCE = 7 };

/* In a virtual machine a hit takes over 10 us, and only its length to about this part is known. */
static const double DOUBT_OF_A_HIT = 0.25;

struct watched_function {
    const char *name, *binary;
    uint64_t start, offset; /* of its part of the binary, as in a location */
    struct definition definition;
    double share;
    unsigned ticks_left; /* in this round */
    uint64_t hits;

    bool is_armed; /* and from the latest time that it was: */
    int breakpoint;
    pid_t tid;
    uint64_t shift; /* of its addresses in that thread */
    struct breakpoint_reading so_far;
};

static void follow_copy(struct pool *pool, struct watched_function *function,
                        const struct candidate *candidate) {
    function->binary = pool_string(pool, candidate->location->binary);
    function->start = candidate->location->start;
    function->offset = candidate->location->offset;
    function->definition = candidate->definition;
    function->definition.file = ""; /* which goes with the candidate */
    function->hits = 0;
}

void call_rates_watch(struct call_rates *rates, const candidate_list *candidates,
                      uint64_t all_samples) {
    for (size_t i = 0; i < candidates->count; i++) {
        const struct candidate *candidate = candidates->items[i];
        if (!candidate->definition.entry)
            continue;
        struct watched_function *function =
            map_object(rates->pool, &rates->by_name, candidate->name, strlen(candidate->name),
                       sizeof *function);
        if (!function->name) {
            function->name = pool_string(rates->pool, candidate->name);
            ARRAY_PUSH(rates->pool, rates->all, function);
        }
        if (function->definition.entry != candidate->definition.entry &&
            !map_get(&rates->too_short, function->name, strlen(function->name)))
            follow_copy(rates->pool, function, candidate);
        function->share = (double)candidate->total_of_copy / (double)all_samples;
        function->ticks_left = TICKS_IN_A_ROUND;
    }
}

/* False unless its thread has mapped that part of that binary. */
static bool find_shift(struct watched_function *function) {
    char path[64], line[PATH_MAX + 128];
    snprintf(path, sizeof path, "/proc/%d/maps", function->tid);
    FILE *maps = fopen(path, "re");
    bool found = false;
    uint64_t start = 0, offset;
    for (int name; !found && maps && fgets(line, sizeof line, maps);)
        found = sscanf(line, "%" SCNx64 "-%*x %*2cx%*c %" SCNx64 " %*s %*s %n", &start, &offset,
                       &name) == 2 &&
                offset == function->offset &&
                strncmp(line + name, function->binary, strlen(function->binary)) == 0;
    if (maps)
        fclose(maps);
    function->shift = start - function->start;
    return found;
}

static bool set_breakpoint(struct watched_function *function) {
    function->so_far = (struct breakpoint_reading){0};
    function->breakpoint =
        breakpoint_open(function->tid, function->definition.entry + function->shift);
    return function->breakpoint >= 0;
}

static bool is_near(const struct watched_function *function, const struct child_sampler *sampler) {
    const uint64_t lowest = function->definition.entry + function->shift - NEAR_BYTES;
    for (size_t i = 0; i < COUNT_OF(sampler->latest_addresses); i++)
        if (sampler->latest_addresses[i] - lowest < 2 * (uint64_t)NEAR_BYTES)
            return true;
    return false;
}

static void fill_slots(struct call_rates *rates, const struct child_sampler *sampler) {
    const bool must_rest = sampler->sampling.sampled_ns < rates->rest_until_ns;
    for (size_t i = 0; i < rates->all.count && rates->armed_count < CALL_RATES_SLOTS; i++) {
        struct watched_function *function = rates->all.items[rates->next++ % rates->all.count];
        if (function->is_armed || !function->ticks_left || function->hits >= MOST_HITS ||
            (must_rest && is_near(function, sampler)))
            continue;
        function->tid = sampler->latest_tid;
        function->is_armed = find_shift(function) && set_breakpoint(function);
        if (function->is_armed)
            rates->armed[rates->armed_count++] = function;
        else
            function->ticks_left -= 1 + (function->ticks_left - 1) % TICKS_IN_A_TURN;
    }
}

static void end_turn(struct call_rates *rates, size_t slot) {
    close(rates->armed[slot]->breakpoint);
    rates->armed[slot]->is_armed = false;
    rates->armed[slot] = rates->armed[--rates->armed_count];
}

void call_rates_disarm(struct call_rates *rates) {
    while (rates->armed_count)
        end_turn(rates, 0);
}

static int open_neighbour(const struct watched_function *function, uint64_t address) {
    return address ? breakpoint_open(function->tid, address + function->shift) : -1;
}

/* The least that the time between its calls can be with no breakpoint; infinite if there were too
 * few to tell. Its breakpoint stays all along, or a burst of calls would be over before we look. */
static double measure_interval(const struct watched_function *function) {
    const int before = open_neighbour(function, function->definition.before);
    const int after = open_neighbour(function, function->definition.after);
    const int breakpoints[] = {function->breakpoint, before, after};
    struct breakpoint_reading start[COUNT_OF(breakpoints)], end[COUNT_OF(breakpoints)];
    for (size_t i = 0; i < COUNT_OF(breakpoints); i++)
        start[i] = breakpoint_read(breakpoints[i]);
    usleep(WINDOW_US);
    double hits[COUNT_OF(breakpoints)];
    for (size_t i = 0; i < COUNT_OF(breakpoints); i++) {
        end[i] = breakpoint_read(breakpoints[i]);
        hits[i] = (double)(end[i].hits - start[i].hits);
    }
    close(before);
    close(after);
    const double calls = after < 0 ? hits[0] : fmin(hits[0], fmax(hits[1], hits[2]));
    if (calls < OFTEN)
        return INFINITY;
    const double cost_ns = (hits[0] + hits[1] + hits[2]) * breakpoint_hit_ns();
    return ((double)(end->running_ns - start->running_ns) - (1 + DOUBT_OF_A_HIT) * cost_ns) / calls;
}

static void judge(struct call_rates *rates, struct watched_function *function) {
    for (size_t i = 0; i < rates->armed_count; i++)
        if (rates->armed[i] != function)
            close(rates->armed[i]->breakpoint);
    const double interval_ns = measure_interval(function);
    for (size_t i = 0; i < rates->armed_count; i++)
        if (rates->armed[i] != function)
            set_breakpoint(rates->armed[i]);
    /* On a busy machine, the thread often has no CPU for the whole window. */
    function->hits += MOST_HITS / (isinf(interval_ns) ? MOST_TRIES : MOST_VERDICTS);
    if (interval_ns < SHORTEST_INTERVAL_NS || interval_ns * function->share < SHORTEST_CALL_NS) {
        map_put(rates->pool, &rates->too_short, function->name, strlen(function->name), function);
        function->hits = MOST_HITS;
    }
}

/* Since it was last read. */
static struct breakpoint_reading read_change(struct watched_function *function) {
    const struct breakpoint_reading before = function->so_far,
                                    now = breakpoint_read(function->breakpoint);
    if (now.running_ns < before.running_ns)
        return (struct breakpoint_reading){0};
    function->so_far = now;
    return (struct breakpoint_reading){now.hits - before.hits, now.running_ns - before.running_ns};
}

/* Rests of one length would fall into step with a program's loop, and always miss the same part. */
static double draw_rest_ns(uint64_t glance_ns) {
    return REST_PER_GLANCE * (double)glance_ns * pace_draw_period(TICK_NS) / TICK_NS;
}

bool call_rates_tick(struct call_rates *rates, const struct child_sampler *sampler) {
    struct breakpoint_reading changes[CALL_RATES_SLOTS] = {0};
    uint64_t all_hits = 0;
    size_t busiest = 0;
    for (size_t i = 0; i < rates->armed_count; i++) {
        changes[i] = read_change(rates->armed[i]);
        all_hits += changes[i].hits;
        busiest = changes[i].hits > changes[busiest].hits ? i : busiest;
    }
    const bool is_slowed = all_hits >= OFTEN;
    if (is_slowed)
        judge(rates, rates->armed[busiest]);
    for (size_t i = rates->armed_count; i-- > 0;) {
        struct watched_function *function = rates->armed[i];
        function->hits += is_slowed ? 0 : changes[i].hits;
        const bool must_rest = !is_slowed && is_near(function, sampler);
        if (must_rest)
            rates->rest_until_ns =
                sampler->sampling.sampled_ns + draw_rest_ns(changes[i].running_ns);
        if (--function->ticks_left % TICKS_IN_A_TURN == 0 || function->hits >= MOST_HITS ||
            must_rest || (is_slowed && i == busiest))
            end_turn(rates, i);
    }
    fill_slots(rates, sampler);
    return is_slowed;
}

uint64_t call_rates_pause_ns(const struct call_rates *rates, const struct child_sampler *sampler) {
    for (size_t i = 0; i < rates->armed_count; i++)
        if (is_near(rates->armed[i], sampler))
            return GLANCE_NS;
    const bool is_resting = sampler->sampling.sampled_ns < rates->rest_until_ns;
    return rates->armed_count || is_resting ? TICK_NS : UINT64_MAX;
}
