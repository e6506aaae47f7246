/* What the scheduler counts for every thread, as /proc's schedstat has it. */
#ifndef PERFREGION_EVENTS_SCHEDULE_H
#define PERFREGION_EVENTS_SCHEDULE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { SCHEDSTAT_SIZE = 80 };

struct schedule_counts {
    uint64_t cpu_ns;    /* lags while the thread runs */
    uint64_t queued_ns; /* ready but with no CPU; a wait is added when it is over */
    uint64_t turns;     /* on a CPU */
};

struct wait_counts {
    struct schedule_counts schedule;
    long sleeps;
};

/* False with errno for the zeros of a kernel that keeps no count. Safe in a signal handler. */
bool schedule_parse(const char *text, struct schedule_counts *counts);

/* Those of any thread. */
bool schedule_read(pid_t pid, pid_t tid, struct schedule_counts *counts);

#endif
