/* Why the kernel refused a perf event, and what cures that. Safe in a signal handler.
 * Each fills in `error` unless it is NULL, and returns false. The message has no subject, so
 * that it can follow "cannot sample: " or an event's name. */
#ifndef PERFREGION_EVENTS_PERF_REFUSAL_H
#define PERFREGION_EVENTS_PERF_REFUSAL_H

#include "perfregion/perfregion.h"

#include <stdbool.h>

/* What the event asked for. Each is the highest perf_event_paranoid that allows it. */
enum perf_access { PERF_ACCESS_SYSTEM = 0, PERF_ACCESS_KERNEL = 1, PERF_ACCESS_USER = 2 };

/* `cause` is the errno of perf_event_open. */
bool perf_explain_open(int cause, enum perf_access access, perfregion_error *error);

/* `cause` is the errno of mmap on an event. */
bool perf_explain_mmap(int cause, perfregion_error *error);

/* Whether a seccomp filter answers every perf_event_open with this errno. */
bool perf_is_filtered(int cause);

#endif
