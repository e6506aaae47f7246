/* How each thread of this process is to count the events that were asked for. Set by
 * counters_init, and constant from then on. */
#ifndef PERFREGION_COUNTERS_PLAN_H
#define PERFREGION_COUNTERS_PLAN_H

#include "counters/counters.h"

enum { NO_SLOT = -1 };

/* Names that mean the same can share a source. */
struct counter_source {
    struct soft_counter_plan how;
    int slot;
    uint32_t event_bits; /* as in a thread_record's missing_events */
    bool timed;
};

struct counter_plan {
    uint32_t soft_count, pmu_count;
    int time_slot;
    int switch_counter;      /* its index, or NO_SLOT. Knowing of switches makes CPU time cheap. */
    bool needs_time;         /* for its slot, or for hardware events' coverage */
    bool has_three_slots;    /* CPU time, and then two software counters */
    perfregion_error denial; /* why getrusage stands in for perf events, if it does */
    struct counter_source softs[MAX_SOFT_COUNTERS], pmus[FORMAT_MAX_EVENTS];
};

extern __attribute__((visibility("hidden"))) struct counter_plan counter_plan;

#endif
