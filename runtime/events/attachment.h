/* An event opened on all the threads or CPUs of a target, and switched and read as one. */
#ifndef PERFREGION_EVENTS_ATTACHMENT_H
#define PERFREGION_EVENTS_ATTACHMENT_H

#include "events/event.h"
#include "events/perf_handle.h"
#include "perfregion/counter.h"

/* Starts with `event` set and the rest zeroed. */
struct attachment {
    struct event event;
    struct place *places;
    size_t count, capacity;
};

/* Returns 0 or a kind of error; either way, attachment_close must follow. The event is stopped.
 * `target` has been checked, and its `cpu` is -1 for any. */
int attachment_open(struct attachment *attachment, const perfregion_target *target,
                    perfregion_error *error);
void attachment_close(struct attachment *attachment);

/* False with errno on failure. The sum is not scaled. */
bool attachment_switch(const struct attachment *attachment, bool on);
bool attachment_read(const struct attachment *attachment, struct perf_reading *sum);

#endif
