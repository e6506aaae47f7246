/* What the runtime does in this process, from load through forks to exit. */
#ifndef PERFREGION_CORE_PROCESS_H
#define PERFREGION_CORE_PROCESS_H

#include "base/identity.h"
#include "base/settings.h"
#include "format/records.h"

#include <stdatomic.h>

#define HIDDEN __attribute__((visibility("hidden")))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* The collectors that a region edge calls. */
enum mode {
    MODE_GATE = 1,
    MODE_STATISTICS = 2,
    MODE_COUNTERS = 4,
    MODE_TRACE = 8,
    MODE_SAMPLE = 16,
    MODE_LIVE_TRACE = 32, /* perfregion_trace_start; the only one that comes and goes */
    /* No collectors, but they too choose the code that runs: */
    MODE_KERNEL_CLOCK = 64, /* ticks are not the TSC's */
    MODE_REENTRY = 128,     /* of a frame whose region was open already */
    MODES_OF_PROFILE = MODE_STATISTICS | MODE_COUNTERS | MODE_TRACE | MODE_SAMPLE
};

struct process {
    /* Tells this process from its ancestors. The kernel zeroes it in a child, even after _Fork. */
    _Atomic uint32_t *_Atomic generation;
    _Atomic unsigned modes;
    uint32_t slot_count;
    struct settings settings;
    struct job job;
    const struct counted_events *events;
    struct process_record *_Atomic record; /* in no file until the profile starts */
};

extern HIDDEN struct process process;

/* Reads the environment if a region came before our constructor, and starts afresh if this is a new
 * child. False while it is too early even for that, and in calls that the runtime itself causes. */
bool process_prepare(void);

/* Guards all that threads share. Take it only behind a signal guard. */
void process_lock(void);
void process_unlock(void);

/* Under the lock. Adding the first mode can fail, for want of memory. */
bool process_add_modes(unsigned modes);
void process_remove_modes(unsigned modes);

/* Counts it, and gives one warning for each kind. */
void process_count_loss(enum process_loss loss);

#endif
