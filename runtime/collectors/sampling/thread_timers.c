#include "collectors/sampling/thread_timers.h"

#include "base/clock.h"
#include "collectors/sampling/pace.h"

#include <sys/ioctl.h>

enum { SAMPLES_PER_PERIOD = 16 };

uint32_t sample_timer_period_at(const struct sample_timer *timer, uint64_t time_ns) {
    return time_ns < timer->varied_at_ns ? timer->former_period_ns : timer->period_ns;
}

/* Where no first sample stands for the times that a new timer misses, its own first sample does. */
static uint64_t weigh_own(struct thread_timers *timers, struct sample_timer *timer,
                          uint64_t time_ns) {
    timer->samples += time_ns >= timer->varied_at_ns;
    timers->has_stale_timer |= timer->samples >= SAMPLES_PER_PERIOD;
    if (timer->former_period_ns || timer->samples > SAMPLES_PER_PERIOD)
        return sample_timer_period_at(timer, time_ns);
    const bool stands_in = timer->samples == 1 && !timers->has_spare_first_sample;
    return pace_early_worth(timer->samples, timer->period_ns, timers->nominal_ns) +
           (stands_in ? timers->nominal_ns : 0);
}

/* The twins on a CPU are told apart by their periods. Each misses half a period of the thread. */
static uint64_t weigh_inherited(const struct thread_timers *timers, struct sample_timer *twins,
                                uint64_t period_ns) {
    const bool is_new = twins->twins_seen < 2 && twins->period_ns != period_ns;
    twins->twins_seen += is_new;
    twins->period_ns = (uint32_t)period_ns;
    if (timers->has_spare_first_sample)
        return period_ns / 2;
    return is_new ? period_ns + period_ns / 2 : period_ns;
}

uint64_t thread_timers_weigh(struct thread_timers *timers, struct timer_sample sample) {
    struct sample_timer *timer = &timers->each[sample.cpu < 0 ? 0 : sample.cpu];
    const uint64_t ns =
        timers->owed_ns + (timers->count ? weigh_own(timers, timer, sample.time_ns)
                                         : weigh_inherited(timers, timer, sample.named_period_ns));
    timers->has_spare_first_sample = false;
    timers->owed_ns = 0;
    return ns;
}

/* The timer starts afresh, and so forgets half a period on average. */
void thread_timers_vary(struct thread_timers *timers) {
    for (size_t i = 0; timers->has_stale_timer && i < timers->count; i++) {
        struct sample_timer *timer = &timers->each[i];
        if (timer->samples < SAMPLES_PER_PERIOD)
            continue;
        timer->samples = 0;
        timer->former_period_ns = timer->period_ns;
        timer->varied_at_ns = clock_ns(); /* first: we are often preempted as a system call ends */
        const uint64_t period_ns = pace_draw_period(timers->nominal_ns);
        if (perf_handle_control(&timer->handle, PERF_EVENT_IOC_PERIOD, (long)&period_ns)) {
            timers->owed_ns += timer->period_ns / 2;
            timer->period_ns = (uint32_t)period_ns;
        }
    }
    timers->has_stale_timer = false;
}

void thread_timers_close(struct thread_timers *timers) {
    for (size_t i = 0; i < timers->count; i++)
        perf_handle_close(&timers->each[i].handle);
}
