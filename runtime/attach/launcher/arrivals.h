/* The launcher's side of attach/arrival.h: one socket, with a link to it for each process. Where
 * that cannot be made, new programs are found a moment later. */
#ifndef PERFREGION_ATTACH_LAUNCHER_ARRIVALS_H
#define PERFREGION_ATTACH_LAUNCHER_ARRIVALS_H

#include "attach/arrival.h"

struct arrivals {
    int directory, listener; /* or -1 */
    int filters;
    struct arrival_name own_name;
};

/* With no other thread running. The epoll set `events` becomes readable, with no data, when a
 * program waits. */
void arrivals_open(struct arrivals *arrivals, int events);

/* Whether what this process and its descendants start shall wait for us. */
void arrivals_expect(const struct arrivals *arrivals, pid_t pid);
void arrivals_forget(const struct arrivals *arrivals, pid_t pid);

/* The connection of one that waits, and goes on when that is closed; or -1. */
int arrivals_next(const struct arrivals *arrivals, pid_t *pid);

/* After forgetting each process. */
void arrivals_close(struct arrivals *arrivals);

#endif
