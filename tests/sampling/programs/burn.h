/* Work of a known length for the sampling tests, in user mode and in the caller's own frame. */
#ifndef PERFREGION_TESTS_BURN_H
#define PERFREGION_TESTS_BURN_H

#include <stdint.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))
#define ALWAYS_INLINE static inline __attribute__((always_inline, unused))

/* After a call, keeps it from becoming a jump, which would leave no frame. */
#define KEEP_FRAME() __asm__ volatile("")

ALWAYS_INLINE void spin(uint64_t rounds) {
    for (uint64_t i = 0, value = 1; i < rounds; i++) {
        value *= value;
        __asm__ volatile("" : "+r"(value));
    }
}

ALWAYS_INLINE uint64_t thread_cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* By the thread's CPU clock, so that a busy machine changes nothing. That clock leaps when a
 * hypervisor pauses the CPU unnoticed, and a leap of any length gets one sample. */
ALWAYS_INLINE void burn_ms(unsigned ms) {
    const uint64_t ns_per_ms = 1000000;
    for (uint64_t burnt = 0, last = thread_cpu_ns(); burnt < ms * ns_per_ms;) {
        spin(100000);
        uint64_t step = thread_cpu_ns() - last;
        last += step;
        burnt += step < ns_per_ms ? step : ns_per_ms;
    }
}

/* Rounds of spin() in a microsecond. */
ALWAYS_INLINE uint64_t rounds_per_us(void) {
    uint64_t start = thread_cpu_ns();
    spin(5000000);
    return UINT64_C(5000000000) / (thread_cpu_ns() - start) + 1;
}

#endif
