/* Finds out whether this machine and user can count an event. */
#ifndef PERFREGION_EVENTS_PROBE_H
#define PERFREGION_EVENTS_PROBE_H

#include "events/event.h"

#include <sys/types.h>

/* Tries it on the calling thread. If the name leaves the levels
 * open and only user space may be counted, adds MODIFIER_USER; but never to an event that would
 * then stay at 0. */
bool event_probe(struct event *event, perfregion_error *error);

/* Explains an errno from opening the event for `pid`, which is -1 for the whole system.
 * Returns false. */
bool event_explain(const struct event *event, pid_t pid, int cause, perfregion_error *error);

#endif
