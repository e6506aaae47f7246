/* Each thread's counters, read at region edges as a row of slots that only ever grow. */
#ifndef PERFREGION_COLLECT_COUNTERS_H
#define PERFREGION_COLLECT_COUNTERS_H

#include "format/records.h"
#include "os/clock.h"

/* What event_record stores. */
struct counted_event {
    const char *name, *reason;
    uint32_t status, flags, slot;
};

struct counted_events {
    uint32_t count, slot_count;
    struct counted_event events[FORMAT_MAX_EVENTS];
};

/* Starts zeroed. */
struct thread_counters {
    struct thread_record *record; /* takes missing_events and missing_errno, at any time */
};

/* Once, at load, behind a shield. `list` is as for -e, or NULL for the defaults. Finds out what
 * this machine and user can count; a bad name is a warning and an EVENT_FAILED. */
const struct counted_events *counters_init(const char *list);

/* On the thread itself, behind a shield, perhaps in a signal handler or in the program's malloc. */
void counters_start_thread(struct thread_counters *counters, struct thread_record *record);
void counters_stop_thread(struct thread_counters *counters);

/* In a new child, for each of the parent's threads: lets go without disturbing the parent. */
void counters_forget_thread(struct thread_counters *counters);

/* Both fill `slots` and return clock_ticks(): taken last on entry and first on exit. They are
 * called only if there are slots, keep errno and are no cancellation point. */
static inline uint64_t counters_read_at_entry(struct thread_counters *counters, uint64_t *slots) {
    (void)counters, (void)slots;
    return clock_ticks();
}

static inline uint64_t counters_read_at_exit(struct thread_counters *counters, uint64_t *slots) {
    (void)counters, (void)slots;
    return clock_ticks();
}

#endif
