/* What the scheduler counts for every thread, as /proc's schedstat has it. */
#ifndef PERFREGION_EVENTS_SCHEDULE_H
#define PERFREGION_EVENTS_SCHEDULE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct schedule_counts {
    uint64_t cpu_ns;    /* lags while the thread runs */
    uint64_t queued_ns; /* ready but with no CPU; a wait is added when it is over */
    uint64_t turns;     /* on a CPU */
};

struct wait_counts {
    struct schedule_counts schedule;
    long sleeps;
};

/* Those of any thread. False with errno, also for the zeros of a kernel that keeps no count. */
bool schedule_read(pid_t pid, pid_t tid, struct schedule_counts *counts);

/* The calling thread's, from a descriptor that it has opened, or with -1 from a new one. These are
 * safe in a signal handler, and no cancellation points. */
int schedule_open_own(void);
bool schedule_read_own(int fd, struct schedule_counts *counts);

#endif
