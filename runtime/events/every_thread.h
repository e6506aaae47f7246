/* Opens inherited events on all the threads of a process, though it may be starting more. */
#ifndef PERFREGION_EVENTS_EVERY_THREAD_H
#define PERFREGION_EVENTS_EVERY_THREAD_H

#include "perfregion/perfregion.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct every_thread {
    pid_t pid;
    int most_attempts;
    bool (*is_wanted)(pid_t tid); /* NULL for all */
    bool (*attach)(void *context, const pid_t *tids, size_t count, perfregion_error *error);
    void (*detach)(void *context);
    void *context;

    /* Results: how many threads there are, and how many of them began during the last attempt. */
    size_t count, late;
};

/* A thread that begins meanwhile may or may not inherit the events, and must not get them twice. So
 * this detaches and begins again until none does, or the attempts are used up. Calls malloc. */
bool attach_to_every_thread(struct every_thread *job, perfregion_error *error);

#endif
