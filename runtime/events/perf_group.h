/* Perf events that the kernel puts on its counters all together or not at all. One system call
 * switches them, and one reads them. Safe in a signal handler; failures set errno. */
#ifndef PERFREGION_EVENTS_PERF_GROUP_H
#define PERFREGION_EVENTS_PERF_GROUP_H

#include "events/perf_handle.h"

enum { GROUP_MAX_MEMBERS = 16 };

/* Starts zeroed. */
struct perf_group {
    uint32_t count;
    struct perf_handle handles[GROUP_MAX_MEMBERS];
};

/* As the kernel writes it. */
struct group_reading {
    uint64_t count, enabled_ns, running_ns;
    uint64_t values[GROUP_MAX_MEMBERS];
};

/* The first member leads: it is opened stopped, and says whether the group is pinned. */
bool perf_group_add(struct perf_group *group, struct perf_event_attr attr, pid_t pid, int cpu);
void perf_group_close(struct perf_group *group);

bool perf_group_switch(const struct perf_group *group, bool on);
bool perf_group_read(const struct perf_group *group, struct group_reading *reading);

#endif
