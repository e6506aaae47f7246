/* Splits the time that a thread spends off its CPU into time asleep and time ready to run.
 *
 * The scheduler sums the second for each thread. Switch records alone could not tell, since a
 * thread that has been woken still looks asleep in them. */
#ifndef PERFREGION_COLLECTORS_COUNTERS_WAITS_H
#define PERFREGION_COLLECTORS_COUNTERS_WAITS_H

#include "base/descriptor.h"
#include "events/schedule.h"
#include "perfregion/perfregion.h"

/* Starts zeroed. */
struct waits {
    uint64_t blocked_ns, runqueue_ns; /* together, all the time off the CPU so far */
    struct wait_counts latest, taken;
    struct descriptor file; /* kept open if there is room */
    int failure;            /* the errno with which the split was lost, or 0 */
};

bool waits_probe(perfregion_error *error);

/* Behind a signal guard. */
void waits_start(struct waits *waits);
void waits_stop(struct waits *waits);

/* After a switch. It is no cancellation point, and may change errno. */
void waits_ask(struct waits *waits);

/* Shares out what `off_cpu_ns` has grown by. */
void waits_add(struct waits *waits, uint64_t off_cpu_ns);

#endif
