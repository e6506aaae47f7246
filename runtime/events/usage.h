/* What the kernel counts for every thread, with no perf event. Safe in a signal handler. */
#ifndef PERFREGION_EVENTS_USAGE_H
#define PERFREGION_EVENTS_USAGE_H

#include "events/event.h"

/* Whether getrusage has the event: context switches, and page faults of all levels together. */
bool usage_has(const struct event *event);

/* `config` is the PERF_COUNT_SW_ of such an event, and `who` is RUSAGE_THREAD or RUSAGE_SELF. */
uint64_t usage_read(uint64_t config, int who);

#endif
