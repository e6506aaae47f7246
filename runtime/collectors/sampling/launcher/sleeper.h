/* Reading another process's thread through /proc, while it sleeps. */
#ifndef PERFREGION_COLLECTORS_SAMPLING_LAUNCHER_SLEEPER_H
#define PERFREGION_COLLECTORS_SAMPLING_LAUNCHER_SLEEPER_H

#include "collectors/sampling/recorder.h"
#include "events/schedule.h"

struct sleeper_call {
    long number; /* of the system call, or -1 */
    uint64_t arguments[6];
};

struct sleeper_sample {
    struct sleeper_call call;
    struct raw_sample_record record;
    char stack[SAMPLE_MAX_STACK_BYTES];
};

/* The scheduler's sums, whether it sleeps or not. */
bool sleeper_read_counts(const struct recorded_thread *thread, struct schedule_counts *counts);

/* Whether a look has ever been refused. */
bool sleeper_was_denied(void);

/* False unless all of it could be read. */
bool sleeper_peek(const struct recorded_thread *thread, uint64_t address, void *bytes, size_t size);

/* Takes its stack, in that node. False if it is awake. If it wakes meanwhile, the stack is garbage.
 */
bool sleeper_sample(const struct recorded_thread *thread, uint32_t node,
                    struct sleeper_sample *sample);

#endif
