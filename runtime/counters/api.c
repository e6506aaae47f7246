/* What perfregion/counter.h promises. */
#include "perfregion/counter.h"

#include "base/signal_guard.h"
#include "base/warn.h"
#include "events/attachment.h"
#include "events/counting_ring.h"
#include "events/perf_refusal.h"
#include "events/probe.h"
#include "events/usage.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* Context switches for a user who may not count the kernel. The attachment then gives only times.
 */
struct stand_in {
    bool used;
    perf_page *ring;          /* for a thread; a process has getrusage */
    uint64_t total, at_start; /* `total` is as of the last stop */
};

struct perfregion_counter {
    pthread_mutex_t lock;
    pid_t owner;
    bool running;
    int open_blocks;
    uint64_t set_value;
    struct perf_reading at_set;
    struct stand_in stand_in;
    struct attachment attachment;
};

static int reject_scope(perfregion_error *error, const char *why) {
    return error_set(error, PERFREGION_ERROR_BAD_SCOPE, EINVAL, "bad target: %s", why);
}

/* Makes `cpu` -1 for any. */
static int check_target(const perfregion_target *given, perfregion_target *target,
                        perfregion_error *error) {
    *target = given ? *given : (perfregion_target){0};
    if (target->size != 0 && target->size < sizeof *target)
        return reject_scope(error, "size must be sizeof(perfregion_target)");
    for (size_t at = sizeof *target; given && at < target->size; at++)
        if (((const char *)given)[at])
            return reject_scope(error, "it needs a newer libperfregion");
    if (target->scope < PERFREGION_TARGET_PROCESS || target->scope > PERFREGION_TARGET_SYSTEM)
        return reject_scope(error, "scope is none of the PERFREGION_TARGET_ values");
    if (target->scope == PERFREGION_TARGET_PIDS ? !target->pids || !target->pid_count
                                                : target->pid_count != 0)
        return reject_scope(error, "PERFREGION_TARGET_PIDS and a list of pids need each other");
    if (target->one_cpu ? target->cpu < 0 : target->cpu > 0)
        return reject_scope(error, "one_cpu and a cpu from 0 up need each other");
    if (!target->one_cpu)
        target->cpu = -1;
    return 0;
}

static bool can_stand_in(const struct event *event, const perfregion_target *target) {
    return event_is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES) && target->cpu < 0 &&
           (target->scope == PERFREGION_TARGET_PROCESS ||
            target->scope == PERFREGION_TARGET_THREAD);
}

static int open_stand_in(perfregion_counter *counter, const perfregion_target *target,
                         perfregion_error *error) {
    counter->stand_in.used = true;
    counter->attachment.event.parts[0].config[0] = PERF_COUNT_SW_DUMMY;
    int kind = event_probe(&counter->attachment.event, error);
    if (kind || target->scope != PERFREGION_TARGET_THREAD)
        return kind;
    counter->stand_in.ring = switch_ring_open();
    return counter->stand_in.ring ? 0 : perf_explain_mmap(errno, error);
}

/* A ring has one record more than whole switches make while its thread is switched out. */
static uint64_t switches_so_far(const struct stand_in *stand_in) {
    if (!stand_in->ring)
        return usage_read(PERF_COUNT_SW_CONTEXT_SWITCHES, RUSAGE_SELF);
    return (stand_in->ring->data_head + RING_BYTES_PER_SWITCH / 2) / RING_BYTES_PER_SWITCH;
}

static int open_counter(perfregion_counter *counter, const char *name,
                        const perfregion_target *given, perfregion_error *error) {
    perfregion_target target;
    struct event *event = &counter->attachment.event;
    int kind = check_target(given, &target, error);
    if (!kind)
        kind = event_parse(name, event, error);
    if (!kind && target.scope != PERFREGION_TARGET_SYSTEM)
        kind = event_probe(event, error);
    if (kind == PERFREGION_ERROR_FORBIDDEN && can_stand_in(event, &target))
        kind = open_stand_in(counter, &target, error);
    return kind ? kind : attachment_open(&counter->attachment, &target, error);
}

perfregion_counter *perfregion_counter_open(const char *event, const perfregion_target *target,
                                            perfregion_error *error) {
    struct signal_guard guard;
    signal_guard_begin(&guard);
    event = event ? event : "";
    perfregion_error why = {PERFREGION_ERROR_NO_ROOM, ENOMEM, "out of memory"};
    perfregion_counter *counter = malloc(sizeof *counter);
    if (counter)
        *counter = (perfregion_counter){.lock = PTHREAD_MUTEX_INITIALIZER, .owner = getpid()};
    if (!counter || open_counter(counter, event, target, &why)) {
        if (why.kind == PERFREGION_ERROR_UNKNOWN_EVENT) /* its message names the event */
            error_set(error, why.kind, why.os_errno, "%s", why.message);
        else
            error_set(error, why.kind, why.os_errno, "cannot count %.64s: %s", event, why.message);
        perfregion_counter_close(counter);
        counter = NULL;
    }
    signal_guard_end(&guard);
    return counter;
}

void perfregion_counter_close(perfregion_counter *counter) {
    if (!counter)
        return;
    struct signal_guard guard;
    signal_guard_begin(&guard);
    if (counter->owner == getpid())
        perf_unmap(counter->stand_in.ring, PERF_MAP_RING);
    attachment_close(&counter->attachment);
    free(counter);
    signal_guard_end(&guard);
}

/* Takes the lock, unless it returns a kind of error. */
static int begin_use(perfregion_counter *counter, int *program_errno, perfregion_error *error) {
    *program_errno = errno;
    if (!counter)
        return error_set(error, PERFREGION_ERROR_OTHER, EINVAL, "the counter is NULL");
    if (counter->owner != getpid())
        return error_set(error, PERFREGION_ERROR_BAD_SCOPE, EINVAL,
                         "the counter is the parent's; open another after fork");
    pthread_mutex_lock(&counter->lock);
    return 0;
}

/* `cause` is 0 or an errno. */
static int end_use(perfregion_counter *counter, int cause, int program_errno,
                   perfregion_error *error) {
    pthread_mutex_unlock(&counter->lock);
    errno = program_errno;
    if (cause == ENOSPC)
        return error_set(error, PERFREGION_ERROR_BUSY, cause,
                         "%.64s never got a hardware counter; count fewer events at once",
                         counter->attachment.event.name);
    if (cause)
        return error_set(error, PERFREGION_ERROR_OTHER, cause, "the counter is lost: %s",
                         cause == EBADF ? "the program closed its descriptor" : errno_text(cause));
    return 0;
}

/* Returns 0 or an errno. */
static int switch_to(perfregion_counter *counter, bool on) {
    if (counter->running == on)
        return 0;
    if (!attachment_switch(&counter->attachment, on))
        return errno;
    struct stand_in *stand_in = &counter->stand_in;
    if (stand_in->used && on)
        stand_in->at_start = switches_so_far(stand_in);
    else if (stand_in->used)
        stand_in->total += switches_so_far(stand_in) - stand_in->at_start;
    counter->running = on;
    return 0;
}

static int lock_and_switch(perfregion_counter *counter, bool on, perfregion_error *error) {
    int program_errno, kind = begin_use(counter, &program_errno, error);
    return kind ? kind : end_use(counter, switch_to(counter, on), program_errno, error);
}

int perfregion_counter_start(perfregion_counter *counter, perfregion_error *error) {
    return lock_and_switch(counter, true, error);
}

int perfregion_counter_stop(perfregion_counter *counter, perfregion_error *error) {
    return lock_and_switch(counter, false, error);
}

/* Whatever fails here fails in the next read too, which can say so. */
perfregion_counter *perfregion_counter_nest_v1(perfregion_counter *counter, int change) {
    int program_errno;
    if (begin_use(counter, &program_errno, NULL) == 0) {
        counter->open_blocks += change;
        end_use(counter, switch_to(counter, counter->open_blocks > 0), program_errno, NULL);
    }
    return counter;
}

/* Returns 0 or an errno. */
static int read_unscaled(const perfregion_counter *counter, struct perf_reading *now) {
    const struct stand_in *stand_in = &counter->stand_in;
    if (!attachment_read(&counter->attachment, now))
        return errno;
    if (stand_in->used)
        now->value = stand_in->total +
                     (counter->running ? switches_so_far(stand_in) - stand_in->at_start : 0);
    return 0;
}

/* Returns 0, or ENOSPC if the event has not run since it was set. */
static int scale(const perfregion_counter *counter, const struct perf_reading *now,
                 uint64_t *value) {
    uint64_t count = now->value - counter->at_set.value;
    int64_t enabled = (int64_t)(now->enabled_ns - counter->at_set.enabled_ns);
    int64_t running = (int64_t)(now->running_ns - counter->at_set.running_ns);
    if (running < enabled && running <= 0)
        return ENOSPC;
    if (running < enabled)
        count = (uint64_t)((double)count * (double)enabled / (double)running + 0.5);
    *value = counter->set_value + count;
    return 0;
}

/* Reads unless `reading` is NULL, and at the same instant sets unless `value` is NULL. */
static int exchange(perfregion_counter *counter, perfregion_reading *reading, const uint64_t *value,
                    perfregion_error *error) {
    int program_errno, kind = begin_use(counter, &program_errno, error);
    if (kind)
        return kind;
    struct perf_reading now;
    int cause = read_unscaled(counter, &now);
    if (!cause && reading) {
        *reading = (perfregion_reading){0, now.enabled_ns, now.running_ns};
        cause = scale(counter, &now, &reading->value);
    }
    if (!cause && value) {
        counter->set_value = *value;
        counter->at_set = now;
    }
    return end_use(counter, cause, program_errno, error);
}

int perfregion_counter_read(perfregion_counter *counter, perfregion_reading *reading,
                            perfregion_error *error) {
    return exchange(counter, reading, NULL, error);
}

int perfregion_counter_set(perfregion_counter *counter, uint64_t value, uint64_t *previous,
                           perfregion_error *error) {
    perfregion_reading reading = {0};
    int kind = exchange(counter, previous ? &reading : NULL, &value, error);
    if (previous)
        *previous = reading.value;
    return kind;
}
