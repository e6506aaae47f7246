/* How each thread of this process is to count the events that were asked for. Set by
 * counters_init, and constant from then on. */
#ifndef PERFREGION_COLLECT_COUNTER_PLAN_H
#define PERFREGION_COLLECT_COUNTER_PLAN_H

#include "collect/counters.h"

enum { NO_SLOT = -1 };

/* Names that mean the same can share a source. */
struct counter_source {
    struct tally_plan how;
    int slot;
    uint32_t event_bits; /* as in a thread_record's missing_events */
    bool timed;
};

struct counter_plan {
    uint32_t tally_count, pmu_count;
    int time_slot;
    int switch_tally;        /* its index, or NO_SLOT. Knowing of switches makes CPU time cheap. */
    bool needs_time;         /* for its slot, or for hardware events' coverage */
    bool has_three_slots;    /* CPU time, and then two tallies */
    perfregion_error denial; /* why getrusage stands in for perf events, if it does */
    struct counter_source tallies[COUNTERS_MAX_TALLIES], pmus[FORMAT_MAX_EVENTS];
};

extern __attribute__((visibility("hidden"))) struct counter_plan counter_plan;

#endif
