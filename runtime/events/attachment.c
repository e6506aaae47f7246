#include "events/attachment.h"

#include "base/environment.h"
#include "base/listing.h"
#include "base/warn.h"
#include "events/counting_ring.h"
#include "events/pmu.h"
#include "events/probe.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { MOST_CPUS = 8192, MOST_ATTEMPTS = 200, EVERY_THREAD = -1 };

/* One thread, or one CPU of the whole system. */
struct place {
    pid_t tid;
    int cpu;
    uint32_t count;
    /* The kernel calls an event enabled while its thread is on any CPU. So on one CPU, the last
     * handle is a witness, which runs whenever the event could have. */
    bool has_witness;
    struct perf_handle handles[EVENT_MAX_PARTS + 1];
};

static struct place *add_place(struct attachment *attachment, pid_t tid, int cpu) {
    if (attachment->count == attachment->capacity) {
        size_t capacity = attachment->capacity * 2 + 1;
        struct place *places = realloc(attachment->places, capacity * sizeof *places);
        if (!places)
            return NULL;
        attachment->places = places;
        attachment->capacity = capacity;
    }
    attachment->places[attachment->count] = (struct place){.tid = tid, .cpu = cpu};
    return &attachment->places[attachment->count++];
}

static void close_place(struct place *place) {
    while (place->count > 0)
        perf_handle_close(&place->handles[--place->count]);
}

static void drop_places_from(struct attachment *attachment, size_t first) {
    while (attachment->count > first)
        close_place(&attachment->places[--attachment->count]);
}

void attachment_close(struct attachment *attachment) {
    drop_places_from(attachment, 0);
    free(attachment->places);
}

static bool add_handle(struct place *place, struct perf_event_attr attr) {
    struct perf_handle *handle = &place->handles[place->count];
    attr.disabled = 1;
    attr.inherit = place->tid > 0; /* a process's threads are named; the calling thread is 0 */
    bool opened = false;
#ifdef PERF_ATTR_SIZE_VER7
    /* Before Linux 5.13, child processes cannot be told from new threads. */
    struct perf_event_attr threads_only = attr;
    threads_only.inherit_thread = attr.inherit;
    opened = perf_handle_open(handle, threads_only, place->tid, place->cpu);
#endif
    opened = opened || perf_handle_open(handle, attr, place->tid, place->cpu);
    place->count += opened;
    return opened;
}

/* Returns 0 or an errno. A thread that has ended, or a CPU that lacks the PMU, gets no handle. */
static int open_place(const struct event *event, struct place *place) {
    bool opened = true;
    for (uint32_t part = 0; opened && part < event->part_count; part++)
        if (place->cpu < 0 || pmu_serves_cpu(event->parts[part].pmu, place->cpu))
            opened = add_handle(place, event_attributes(event, part));
    place->has_witness = place->count && place->cpu >= 0 && place->tid != EVERY_THREAD;
    if (opened && place->has_witness)
        opened = add_handle(place, dummy_event_attributes());
    if (!opened)
        close_place(place);
    return opened || errno == ESRCH ? 0 : errno;
}

/* Returns 0 or an errno, which is ESRCH if nothing is left to count. */
static int open_places_from(struct attachment *attachment, size_t first) {
    bool any = false;
    for (size_t i = first; i < attachment->count; i++) {
        int cause = open_place(&attachment->event, &attachment->places[i]);
        if (cause)
            return cause;
        any |= attachment->places[i].count > 0;
    }
    return any ? 0 : ESRCH;
}

static size_t find_thread(const struct attachment *attachment, pid_t tid) {
    size_t i = 0;
    while (i < attachment->count && attachment->places[i].tid != tid)
        i++;
    return i;
}

/* Adds a place for each thread that has none. Returns 0 or an errno. */
static int add_threads(struct attachment *attachment, pid_t pid, int cpu) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", (int)pid);
    struct listing threads;
    if (!listing_open(&threads, path))
        return errno == ENOENT ? ESRCH : errno;
    int cause = 0, tid;
    for (const char *name; (name = listing_next(&threads));)
        if (parse_count(name, &tid) && find_thread(attachment, tid) == attachment->count &&
            !add_place(attachment, tid, cpu))
            cause = ENOMEM;
    return cause;
}

/* A thread that starts meanwhile may or may not have inherited the event, so then the only safe
 * course is to begin again. Returns 0 or an errno. */
static int attach_process(struct attachment *attachment, pid_t pid, int cpu) {
    size_t first = attachment->count;
    if (find_thread(attachment, pid) < first)
        return EEXIST;
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        int cause = add_threads(attachment, pid, cpu);
        if (!cause)
            cause = open_places_from(attachment, first);
        size_t known = attachment->count;
        if (!cause)
            cause = add_threads(attachment, pid, cpu);
        if (cause || attachment->count == known)
            return cause;
        drop_places_from(attachment, first);
    }
    return EAGAIN;
}

static int attach_processes(struct attachment *attachment, const int *pids, size_t count, int cpu,
                            perfregion_error *error) {
    for (size_t i = 0; i < count; i++) {
        int cause = attach_process(attachment, pids[i], cpu);
        if (cause == ESRCH)
            return error_set(error, PERFREGION_ERROR_NO_SUCH_TARGET, cause,
                             "/proc shows no running process %d", pids[i]);
        if (cause == EEXIST)
            return error_set(error, PERFREGION_ERROR_ALREADY_ATTACHED, cause,
                             "process %d is in the list twice", pids[i]);
        if (cause == EAGAIN)
            return error_set(error, PERFREGION_ERROR_BUSY, cause,
                             "process %d starts threads too fast to attach to them all", pids[i]);
        if (cause)
            return event_explain(&attachment->event, pids[i], cause, error);
    }
    return 0;
}

static bool serves_cpu(const struct event *event, int cpu) {
    for (uint32_t part = 0; part < event->part_count; part++)
        if (pmu_serves_cpu(event->parts[part].pmu, cpu))
            return true;
    return false;
}

int attachment_open(struct attachment *attachment, const perfregion_target *target,
                    perfregion_error *error) {
    char online[CPU_LIST_SIZE];
    read_online_cpus(online);
    int cpu = target->cpu, self = getpid();
    if (cpu >= 0 && (!number_list_has(online, cpu) || !serves_cpu(&attachment->event, cpu)))
        return error_set(error, PERFREGION_ERROR_BAD_SCOPE, EINVAL,
                         "CPU %d cannot count it; the CPUs online are %.80s", cpu, online);
    if (target->scope == PERFREGION_TARGET_PROCESS)
        return attach_processes(attachment, &self, 1, cpu, error);
    if (target->scope == PERFREGION_TARGET_PIDS)
        return attach_processes(attachment, target->pids, target->pid_count, cpu, error);

    pid_t tid = target->scope == PERFREGION_TARGET_SYSTEM ? EVERY_THREAD : 0;
    bool added = true;
    if (tid != EVERY_THREAD || cpu >= 0)
        added = add_place(attachment, tid, cpu);
    else
        for (cpu = 0; added && cpu < MOST_CPUS; cpu++)
            added = !number_list_has(online, cpu) || add_place(attachment, tid, cpu);
    int cause = added ? open_places_from(attachment, 0) : ENOMEM;
    return cause ? event_explain(&attachment->event, tid, cause, error) : 0;
}

/* A place's last handle goes on last and off first, so that the others cover all of its time. */
bool attachment_switch(const struct attachment *attachment, bool on) {
    for (size_t i = 0; i < attachment->count; i++) {
        const struct place *place = &attachment->places[i];
        for (uint32_t k = 0; k < place->count; k++)
            if (!perf_handle_control(&place->handles[on ? k : place->count - 1 - k],
                                     on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0))
                return false;
    }
    return true;
}

static bool add_reading(const struct place *place, struct perf_reading *sum) {
    uint64_t enabled_ns = 0, running_ns = 0;
    for (uint32_t k = place->count; k-- > 0;) {
        struct perf_reading part;
        if (!perf_handle_read(&place->handles[k], &part))
            return false;
        bool is_last = k == place->count - 1, is_witness = is_last && place->has_witness;
        if (is_last)
            enabled_ns = is_witness ? part.running_ns : part.enabled_ns;
        if (!is_witness)
            running_ns += part.running_ns;
        sum->value += part.value;
    }
    sum->enabled_ns += enabled_ns;
    sum->running_ns += running_ns < enabled_ns ? running_ns : enabled_ns;
    return true;
}

bool attachment_read(const struct attachment *attachment, struct perf_reading *sum) {
    *sum = (struct perf_reading){0};
    for (size_t i = 0; i < attachment->count; i++)
        if (!add_reading(&attachment->places[i], sum))
            return false;
    if (!event_is_hardware(&attachment->event))
        sum->running_ns = sum->enabled_ns; /* it never waits for a turn */
    return true;
}
