/* What a sleeping thread waits for and who holds that, from its system call, stack and memory. */
#ifndef PERFREGION_COLLECTORS_SAMPLING_LAUNCHER_WAIT_SIGHT_H
#define PERFREGION_COLLECTORS_SAMPLING_LAUNCHER_WAIT_SIGHT_H

#include "collectors/sampling/launcher/sleeper.h"
#include "report/stacks/unwinder_names.h"

/* It is a key, so all that is unused is 0. */
struct wait_sight {
    struct wait_record record; /* but for its header, id and times */
    struct data_address object;
    char on[256]; /* if there is no `object` */
    uint32_t locations[WAIT_MAX_DEPTH], holder_locations[WAIT_MAX_DEPTH];
};

struct call_tag {
    char text[FORMAT_TAG_SIZE];
};

/* Where the word is that names a lock's holder, and what it was. */
struct holder_word {
    uint64_t address; /* or 0 */
    int32_t tid;
};

/* Fills in all of it but the holder's stack, if that is on a CPU. */
struct holder_word wait_sight_take(struct wait_sight *sight, struct unwinder *unwinder,
                                   const struct recorder *recorder,
                                   const struct recorded_thread *thread,
                                   const struct sleeper_sample *sample);

bool holder_still_holds(const struct recorded_thread *waiter, struct holder_word word);

/* Empty if it has none, or may no longer be the holder. */
struct call_tag holder_read_tag(const struct recorder *recorder,
                                const struct recorded_thread *waiter, pid_t holder,
                                struct holder_word word);

/* Tries again for the stack of a holder that sleeps. */
void wait_sight_look_at_holder(struct wait_sight *sight, struct unwinder *unwinder,
                               const struct recorder *recorder,
                               const struct recorded_thread *waiter, struct holder_word word);

#endif
