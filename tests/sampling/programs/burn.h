/* Work of a known length for the sampling tests, in user mode and in the caller's own frame. */
#ifndef PERFREGION_TESTS_BURN_H
#define PERFREGION_TESTS_BURN_H

#include <stdint.h>
#include <sys/resource.h>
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

struct moment {
    uint64_t wall_ns, cpu_ns;
    long switches;
};

ALWAYS_INLINE struct moment moment_now(void) {
    struct timespec wall;
    struct rusage usage;
    uint64_t cpu_ns = thread_cpu_ns(); /* first, since the thread is often switched out in it */
    clock_gettime(CLOCK_MONOTONIC, &wall);
    getrusage(RUSAGE_THREAD, &usage);
    return (struct moment){(uint64_t)wall.tv_sec * 1000000000 + (uint64_t)wall.tv_nsec, cpu_ns,
                           usage.ru_nvcsw + usage.ru_nivcsw};
}

#ifndef SAMPLE_PERIOD_MS
#define SAMPLE_PERIOD_MS 1
#endif
#define NS_PER_MS UINT64_C(1000000)

/* The CPU time that a sampler sees, so that a busy machine changes nothing. Its timer stops while
 * the thread is switched out. Unlike the CPU clock it runs on while a hypervisor has the CPU, but
 * a pause of any length gets one sample. It is read between even steps of work. */
struct stopwatch {
    struct moment last;
    uint64_t ns, shortest_step_ns;
};

ALWAYS_INLINE struct stopwatch stopwatch_start(void) {
    return (struct stopwatch){moment_now(), 0, NS_PER_MS};
}

ALWAYS_INLINE void stopwatch_read(struct stopwatch *watch) {
    const struct moment now = moment_now(), last = watch->last;
    const uint64_t step_ns =
        now.switches == last.switches ? now.wall_ns - last.wall_ns : now.cpu_ns - last.cpu_ns;
    const uint64_t most_ns = watch->shortest_step_ns + SAMPLE_PERIOD_MS * NS_PER_MS;
    watch->ns += step_ns < most_ns ? step_ns : most_ns;
    watch->shortest_step_ns = step_ns < watch->shortest_step_ns ? step_ns : watch->shortest_step_ns;
    watch->last = now;
}

ALWAYS_INLINE void burn_ms(unsigned ms) {
    for (struct stopwatch watch = stopwatch_start(); watch.ns < ms * NS_PER_MS;
         stopwatch_read(&watch))
        spin(100000);
}

/* Rounds of spin() in a microsecond, by the fastest of several tries. */
ALWAYS_INLINE uint64_t rounds_per_us(void) {
    uint64_t least_ns = UINT64_MAX;
    for (int i = 0; i < 10; i++) {
        uint64_t start = thread_cpu_ns();
        spin(500000);
        uint64_t ns = thread_cpu_ns() - start;
        least_ns = ns < least_ns ? ns : least_ns;
    }
    return UINT64_C(500000000) / least_ns + 1;
}

#endif
