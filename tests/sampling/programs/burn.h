/* Work of a known length for the sampling tests, in user mode and in the caller's own frame. */
#ifndef PERFREGION_TESTS_BURN_H
#define PERFREGION_TESTS_BURN_H

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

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

ALWAYS_INLINE uint64_t wall_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* How long the thread has been ready with no CPU; 0 if it has no descriptor left to ask. */
ALWAYS_INLINE uint64_t queued_ns(void) {
    char text[80] = "", *rest = text;
    const int fd = open("/proc/thread-self/schedstat", O_RDONLY);
    if (fd >= 0 && read(fd, text, sizeof text - 1) > 0)
        strtoull(text, &rest, 10);
    if (fd >= 0)
        close(fd);
    return strtoull(rest, NULL, 10);
}

struct moment {
    uint64_t wall_ns, queued_ns;
    long sleeps, preemptions;
};

/* The thread was not switched out between the readings. */
ALWAYS_INLINE struct moment moment_after(struct moment last) {
    for (struct moment now = last;; now.queued_ns = queued_ns()) {
        struct rusage usage;
        now.wall_ns = wall_ns();
        getrusage(RUSAGE_THREAD, &usage);
        if (usage.ru_nvcsw == now.sleeps && usage.ru_nivcsw == now.preemptions)
            return now;
        now.sleeps = usage.ru_nvcsw;
        now.preemptions = usage.ru_nivcsw;
    }
}

#ifndef SAMPLE_PERIOD_MS
#define SAMPLE_PERIOD_MS 1
#endif
#define NS_PER_MS UINT64_C(1000000)

/* The CPU time that a sampler sees, so that a busy machine changes nothing. Its timer stops while
 * the thread is switched out. Unlike the CPU clock it runs on while a hypervisor has the CPU, but
 * a pause of any length gets one sample. A pause often ends in a switch, since it makes others due.
 * It is read between even steps of work, and takes one that it cannot time for the shortest. */
struct stopwatch {
    struct moment last;
    uint64_t ns, shortest_step_ns;
};

ALWAYS_INLINE struct stopwatch stopwatch_start(void) {
    const struct moment never = {0, 0, -1, -1};
    const struct stopwatch watch = {moment_after(never), 0, NS_PER_MS};
    return watch;
}

ALWAYS_INLINE void stopwatch_read(struct stopwatch *watch) {
    const struct moment last = watch->last, now = moment_after(last);
    const int64_t on_cpu_ns =
        (int64_t)((now.wall_ns - now.queued_ns) - (last.wall_ns - last.queued_ns));
    const uint64_t step_ns =
        now.sleeps == last.sleeps && on_cpu_ns > 0 ? (uint64_t)on_cpu_ns : watch->shortest_step_ns;
    const uint64_t most_ns = watch->shortest_step_ns + SAMPLE_PERIOD_MS * NS_PER_MS;
    watch->ns += step_ns < most_ns ? step_ns : most_ns;
    if (now.preemptions == last.preemptions && step_ns < watch->shortest_step_ns)
        watch->shortest_step_ns = step_ns;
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
