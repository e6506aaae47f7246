/* The timers that sample one thread, and the CPU time that each of their samples stands for. */
#ifndef PERFREGION_COLLECTORS_SAMPLING_THREAD_TIMERS_H
#define PERFREGION_COLLECTORS_SAMPLING_THREAD_TIMERS_H

#include "events/perf_handle.h"

struct sample_timer {
    struct perf_handle handle;   /* none if its period stays */
    uint32_t period_ns, samples; /* and how many it has taken at that period */
    uint32_t former_period_ns;   /* 0 during its first */
    uint64_t varied_at_ns;
    uint8_t twins_seen; /* where the timers are inherited */
};

struct thread_timers {
    uint32_t nominal_ns;
    size_t count;              /* one with a ring of its own, one for each CPU, or 0 if inherited */
    struct sample_timer *each; /* has room for one for each CPU, and starts zeroed */
    uint64_t owed_ns;          /* to the next sample, beyond that one's period */
    bool has_stale_timer;
    bool has_spare_first_sample; /* another timer covers the times that these miss at the start */
};

struct timer_sample {
    int cpu; /* of its ring, or -1 for the thread's own */
    uint64_t time_ns, named_period_ns;
};

/* The kernel goes on naming a timer's first period after it has been given another. */
uint32_t sample_timer_period_at(const struct sample_timer *timer, uint64_t time_ns);

uint64_t thread_timers_weigh(struct thread_timers *timers, struct timer_sample sample);

/* Gives a new period to each timer that has had its own for long enough. Samples that are still in
 * the rings must be weighed before the next call. */
void thread_timers_vary(struct thread_timers *timers);

/* Samples that they have taken can still be weighed. */
void thread_timers_close(struct thread_timers *timers);

#endif
