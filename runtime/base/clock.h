/* The cheapest clock that the kernel trusts. */
#ifndef PERFREGION_BASE_CLOCK_H
#define PERFREGION_BASE_CLOCK_H

#include "arch/arch.h"

#include <stdbool.h>
#include <stdint.h>

struct clock_pair {
    uint64_t ticks, ns;
};

extern __attribute__((visibility("hidden"))) bool clock_uses_tsc;

/* Chooses what a tick is: one of the TSC if that is the kernel's clock source, else a nanosecond.
 */
void clock_init(void);

/* CLOCK_MONOTONIC and CLOCK_REALTIME. */
uint64_t clock_ns(void);
uint64_t clock_realtime_ns(void);

/* The calling thread's CPU time. Unlike the others, it takes a system call. */
uint64_t clock_thread_cpu_ns(void);

static inline uint64_t clock_ticks(void) {
    return __builtin_expect(clock_uses_tsc, 1) ? arch_ticks() : clock_ns();
}

/* One moment on both scales. Two pairs give the rate. */
struct clock_pair clock_pair_now(void);

/* Waits until 0.2 ms have passed since `earlier`, which is enough for four digits. */
double clock_ns_per_tick(struct clock_pair earlier);

#endif
