/* Each thread's counters, read at region edges as a row of slots that only ever grow. */
#ifndef PERFREGION_COUNTERS_COUNTERS_H
#define PERFREGION_COUNTERS_COUNTERS_H

#include "base/clock.h"
#include "counters/cpu_time.h"
#include "counters/pmu_counter.h"
#include "counters/soft_counter.h"
#include "format/records.h"

/* What event_record stores. */
struct counted_event {
    const char *name, *reason;
    uint32_t status, flags, slot;
};

struct counted_events {
    uint32_t count, slot_count;
    struct counted_event events[FORMAT_MAX_EVENTS];
};

enum { MAX_SOFT_COUNTERS = FORMAT_MAX_EVENTS + 1 }; /* CPU time needs one of its own */

/* With the usual three events, all there is to do at most edges: see that neither ring has moved.
 */
struct counters_shortcut {
    uint64_t ticks; /* for how long after the CPU time's anchor it can be taken */
    perf_page *rings[2];
    uint64_t heads[2], values[2];
};

/* Starts zeroed. */
struct thread_counters {
    struct counters_shortcut shortcut;
    uint64_t edges;
    struct cpu_time time;
    struct thread_record *record; /* takes missing_events and missing_errno, at any time */
    bool needs_maintenance;
    struct soft_counter softs[MAX_SOFT_COUNTERS];
    struct pmu_counter pmus[FORMAT_MAX_EVENTS];
};

/* Once, at load, behind a signal guard. `list` is as for -e, or NULL for the defaults. Finds out
 * what this machine and user can count; a bad name is a warning and an EVENT_FAILED. */
const struct counted_events *counters_init(const char *list);

/* On the thread itself, behind a signal guard, perhaps in a signal handler or in the program's
 * malloc. */
void counters_start_thread(struct thread_counters *counters, struct thread_record *record);
void counters_stop_thread(struct thread_counters *counters);

/* In a new child, for each of the parent's threads: lets go without disturbing the parent. */
void counters_forget_thread(struct thread_counters *counters);

/* What the two functions below do when there is no shortcut. */
uint64_t counters_read_all_at_entry(struct thread_counters *counters, uint64_t ticks,
                                    uint64_t *slots);
uint64_t counters_read_all_at_exit(struct thread_counters *counters, uint64_t ticks,
                                   uint64_t *slots);

static inline bool counters_take_shortcut(struct thread_counters *counters, uint64_t ticks,
                                          uint64_t *slots) {
    const struct counters_shortcut *shortcut = &counters->shortcut;
    counters->edges++;
    if (__builtin_expect(ticks - counters->time.anchor_ticks >= shortcut->ticks ||
                             shortcut->rings[0]->data_head != shortcut->heads[0] ||
                             shortcut->rings[1]->data_head != shortcut->heads[1],
                         0))
        return false;
    slots[0] = cpu_time_extrapolate(&counters->time, ticks);
    slots[1] = shortcut->values[0];
    slots[2] = shortcut->values[1];
    return true;
}

/* Both fill `slots` and return clock_ticks(), taken so that no system call of theirs is inside the
 * region. They are called only if there are slots, keep errno and are no cancellation point. */
static inline uint64_t counters_read_at_entry(struct thread_counters *counters, uint64_t *slots) {
    uint64_t ticks = clock_ticks();
    return counters_take_shortcut(counters, ticks, slots)
               ? ticks
               : counters_read_all_at_entry(counters, ticks, slots);
}

static inline uint64_t counters_read_at_exit(struct thread_counters *counters, uint64_t *slots) {
    uint64_t ticks = clock_ticks();
    return counters_take_shortcut(counters, ticks, slots)
               ? ticks
               : counters_read_all_at_exit(counters, ticks, slots);
}

#endif
