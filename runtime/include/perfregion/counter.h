/* One counter, by perf's name for its event, with no plugin, launcher or environment. Link with
 * -lperfregion. With -DPERFREGION_OFF all of it compiles to nothing and no library is needed.
 *
 *     perfregion_counter *faults = perfregion_counter_open("page-faults", NULL, &error);
 *     {
 *         PERFREGION_COUNTING(faults);
 *         work();
 *     }
 *     perfregion_counter_read(faults, &reading, &error);
 *     perfregion_counter_close(faults);
 *
 * Every function here is thread-safe, keeps errno and is no cancellation point. None may be called
 * in a signal handler. A child of fork can only close its parent's counters. */
#ifndef PERFREGION_COUNTER_H
#define PERFREGION_COUNTER_H

#include "perfregion.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct perfregion_counter perfregion_counter;

/* A process is all its threads: those it has, and those it starts later. */
enum perfregion_target_scope {
    PERFREGION_TARGET_PROCESS = 0, /* the calling one */
    PERFREGION_TARGET_THREAD = 1,  /* the one that calls perfregion_counter_open */
    PERFREGION_TARGET_PIDS = 2,
    PERFREGION_TARGET_SYSTEM = 3
};

/* A field left at zero has its default. No counter keeps a pointer to it, so it can be reused. */
typedef struct {
    size_t size; /* sizeof this struct */
    int scope;   /* a perfregion_target_scope */
    int one_cpu; /* if not 0, count only what happens on `cpu` */
    int cpu;
    const int *pids; /* for PERFREGION_TARGET_PIDS */
    size_t pid_count;
} perfregion_target;

/* The times are summed over the target's threads, or the system's CPUs. If `running_ns` is less
 * than `enabled_ns`, the event took turns with others and `value` is scaled up to make good. */
typedef struct {
    uint64_t value, enabled_ns, running_ns;
} perfregion_reading;

/* One of a counter's events. The texts last until the counter is closed. */
typedef struct {
    const char *event;
    const char *unit; /* as sysfs names it, such as "Joules"; empty for a plain count */
    double amount;    /* in that unit: the reading's value times the scale that sysfs gives */
    perfregion_reading reading;
} perfregion_member;

#ifndef PERFREGION_OFF

/* A new counter is stopped and reads 0. `target` may be NULL. As with perf, an event with no :u or
 * :k leaves out the kernel if this user may not count it; but where that would leave nothing, the
 * result is the true count or an error. "{cycles,instructions}" is a group: its events start, stop
 * and take turns together. */
PERFREGION_API perfregion_counter *perfregion_counter_open(const char *event,
                                                           const perfregion_target *target,
                                                           perfregion_error *error);

/* A restart carries on from the value it had. Calling either twice is the same as once. */
PERFREGION_API int perfregion_counter_start(perfregion_counter *counter, perfregion_error *error);
PERFREGION_API int perfregion_counter_stop(perfregion_counter *counter, perfregion_error *error);

/* Running or not; of a group, its first event. Fails with PERFREGION_ERROR_BUSY if the event never
 * got its turn. */
PERFREGION_API int perfregion_counter_read(perfregion_counter *counter, perfregion_reading *reading,
                                           perfregion_error *error);

/* Likewise for all its events at one moment. `count` is how many it has: 1 if it is no group. */
PERFREGION_API int perfregion_counter_read_group(perfregion_counter *counter,
                                                 perfregion_member *members, size_t count,
                                                 perfregion_error *error);

/* Running or not; no event is lost between the old value and the new. The times carry on.
 * `previous` may be NULL. In a group, all events get the value, and `previous` is the first's. */
PERFREGION_API int perfregion_counter_set(perfregion_counter *counter, uint64_t value,
                                          uint64_t *previous, perfregion_error *error);

/* `counter` may be NULL. No other thread may be using it. */
PERFREGION_API void perfregion_counter_close(perfregion_counter *counter);

/* For PERFREGION_COUNTING: adds 1 or -1 to the open blocks, and returns `counter`. */
PERFREGION_API perfregion_counter *perfregion_counter_nest_v1(perfregion_counter *counter,
                                                              int change);

PERFREGION_INLINE_ void perfregion_counting_end_(perfregion_counter *const *counter) {
    perfregion_counter_nest_v1(*counter, -1);
}

/* Runs the counter to the end of the block; if blocks nest or overlap, to the end of the last. */
#define PERFREGION_COUNTING(counter)                                                               \
    perfregion_counter *const PERFREGION_JOIN_(perfregion_counting_, __LINE__)                     \
        __attribute__((__cleanup__(perfregion_counting_end_), __unused__)) =                       \
            perfregion_counter_nest_v1(counter, 1)

#else

PERFREGION_INLINE_ perfregion_counter *perfregion_counter_open(const char *event,
                                                               const perfregion_target *target,
                                                               perfregion_error *error) {
    (void)event, (void)target, (void)error;
    return (perfregion_counter *)sizeof(void *); /* not NULL, which would mean failure */
}
PERFREGION_INLINE_ int perfregion_counter_start(perfregion_counter *counter,
                                                perfregion_error *error) {
    (void)counter, (void)error;
    return 0;
}
PERFREGION_INLINE_ int perfregion_counter_stop(perfregion_counter *counter,
                                               perfregion_error *error) {
    (void)counter, (void)error;
    return 0;
}
PERFREGION_INLINE_ int perfregion_counter_read(perfregion_counter *counter,
                                               perfregion_reading *reading,
                                               perfregion_error *error) {
    (void)counter, (void)error;
    reading->value = reading->enabled_ns = reading->running_ns = 0;
    return 0;
}
PERFREGION_INLINE_ int perfregion_counter_read_group(perfregion_counter *counter,
                                                     perfregion_member *members, size_t count,
                                                     perfregion_error *error) {
    for (; count > 0; count--, members++) {
        members->event = members->unit = "";
        members->amount = 0;
        perfregion_counter_read(counter, &members->reading, error);
    }
    return 0;
}
PERFREGION_INLINE_ int perfregion_counter_set(perfregion_counter *counter, uint64_t value,
                                              uint64_t *previous, perfregion_error *error) {
    (void)counter, (void)value, (void)error;
    if (previous)
        *previous = 0;
    return 0;
}
PERFREGION_INLINE_ void perfregion_counter_close(perfregion_counter *counter) {
    (void)counter;
}

#define PERFREGION_COUNTING(counter) (void)(counter)

#endif

#ifdef __cplusplus
}
#endif

#endif
