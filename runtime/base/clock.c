#include "base/clock.h"

#include "base/descriptor.h"

#include <string.h>
#include <time.h>

bool clock_uses_tsc;

void clock_init(void) {
    char source[32];
    clock_uses_tsc =
        *ARCH_CLOCK_SOURCE &&
        read_small_file("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
                        sizeof source) &&
        strcmp(source, ARCH_CLOCK_SOURCE) == 0;
}

static uint64_t read_clock(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t clock_ns(void) {
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t clock_realtime_ns(void) {
    return read_clock(CLOCK_REALTIME);
}

uint64_t clock_thread_cpu_ns(void) {
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

/* The tightest of a few tries, since any one can be preempted. */
struct clock_pair clock_pair_now(void) {
    struct clock_pair best = {0};
    uint64_t best_gap = UINT64_MAX;
    for (int attempt = 0; attempt < 5; attempt++) {
        uint64_t before = clock_ticks(), ns = clock_ns(), gap = clock_ticks() - before;
        if (gap < best_gap) {
            best_gap = gap;
            best = (struct clock_pair){clock_uses_tsc ? before + gap / 2 : ns, ns};
        }
    }
    return best;
}

double clock_ns_per_tick(struct clock_pair earlier) {
    enum { CALIBRATION_NS = 200000 };
    if (!clock_uses_tsc)
        return 1;
    struct clock_pair now;
    do
        now = clock_pair_now();
    while (now.ns - earlier.ns < CALIBRATION_NS);
    return (double)(now.ns - earlier.ns) / (double)(now.ticks - earlier.ticks);
}
