/* One thread's count of a hardware event or a tracepoint, summed over the event's parts. It is read
 * from the registers where the kernel allows that, and else by system call. */
#ifndef PERFREGION_COUNTERS_PMU_COUNTER_H
#define PERFREGION_COUNTERS_PMU_COUNTER_H

#include "events/event.h"
#include "events/perf_handle.h"

struct pmu_sample {
    struct perf_reading sum;
    bool times_are_current; /* a page has the times at which its event was last scheduled */
};

struct pmu_counter {
    struct perf_reading total; /* all three only grow */
    struct pmu_sample sample, previous;
    uint64_t previous_cpu_ns;
    uint64_t waited_ns; /* enabled but without a counter */
    uint32_t part_count;
    int failure;                       /* the errno with which the count was lost, or 0 */
    perf_page *pages[EVENT_MAX_PARTS]; /* for all parts or for none */
    struct perf_handle handles[EVENT_MAX_PARTS];
};

/* Behind a signal guard. */
void pmu_counter_start(struct pmu_counter *counter, const struct event *event);
void pmu_counter_stop(struct pmu_counter *counter);

/* A reading has two steps, so that the first can be close to the edge and the second can know the
 * thread's CPU time there. They may change errno. */
void pmu_counter_sample(struct pmu_counter *counter);
void pmu_counter_add_sample(struct pmu_counter *counter, uint64_t cpu_ns);

#endif
