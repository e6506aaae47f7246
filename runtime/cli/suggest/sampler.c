#include "cli/suggest/sampler.h"

#include "attach/launcher/family.h"
#include "base/settings.h"
#include "cli/suggest/markable.h"
#include "collectors/sampling/rings.h"
#include "report/read/load.h"
#include "report/util/failure.h"

#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

enum { PERIOD_NS = 1000000000 / DEFAULT_SAMPLE_HZ };

static int32_t pid_of(const struct record_header *record) {
    if (record->type == RECORD_RAW_SAMPLE)
        return ((const struct raw_sample_record *)record)->pid;
    return record->type == RECORD_MAPPING ? ((const struct mapping_record *)record)->pid : 0;
}

/* We are sampled too, and so is our child until it has mapped its program. */
static bool is_ours(struct child_sampler *sampler, const struct record_header *record) {
    if (pid_of(record) == getpid())
        return true;
    if (record->type == RECORD_MAPPING && !sampler->exec_ns)
        sampler->exec_ns = ((const struct mapping_record *)record)->time;
    return record->type == RECORD_RAW_SAMPLE &&
           (!sampler->exec_ns ||
            ((const struct raw_sample_record *)record)->time < sampler->exec_ns);
}

static void take_record(void *context, const struct record_header *record) {
    struct child_sampler *sampler = context;
    if (is_ours(sampler, record))
        return;
    /* The kernel does not report the mappings that a process inherits by fork. */
    int32_t pid = pid_of(record);
    if (pid && !unwinder_process_of(sampler->unwinder, pid))
        mappings_snapshot(&sampler->snapshot, (uint64_t)pid, pid, pid, sampler->recorder->sink);
    const struct raw_sample_record *sample =
        record->type == RECORD_RAW_SAMPLE ? (const void *)record : NULL;
    if (sample) {
        sampler->latest_tid = (pid_t)sample->label.thread;
        sampler->latest_addresses[sampler->sample_count++ % COUNT_OF(sampler->latest_addresses)] =
            sample->registers[SAMPLE_PROGRAM_COUNTER];
    }
    if (!sample || sample->time < sampler->disturbed_from_ns ||
        sample->time > sampler->disturbed_until_ns)
        unwinder_take(sampler->unwinder, record);
    sampling_add_losses(&sampler->sampling, record);
    if (sample)
        sampler->sampling.sampled_ns += PERIOD_NS;
}

static bool hold(struct child_sampler *sampler, struct perf_handle *timer,
                 perfregion_error *error) {
    if (ARRAY_TRY_PUSH(&sampler->pool, sampler->timers, *timer, error))
        return true;
    perf_handle_close(timer);
    return false;
}

/* They do not wait for an exec, since each exec would then turn on a twin that should be off. The
 * first on a CPU gets the ring, and `*first` is its place among the timers. */
static bool add_twins(struct child_sampler *sampler, struct sample_event event, size_t size,
                      size_t first, perfregion_error *error) {
    struct perf_handle timer;
    if (sampler->timers.count > first) {
        const pid_t tid = event.tid;
        event = sampler->recorder->rings->event;
        event.tid = tid;
    }
    if (!(sampler->timers.count > first
              ? ring_add_timer(&sampler->timers.items[first], &event, &timer, error)
              : recorder_add_ring(sampler->recorder, event, size, &timer, error)))
        return error->os_errno == ENODEV ||
               error->os_errno == ESRCH; /* the CPU is offline, or the thread has ended */
    const pid_t tid = event.tid;
    event = sampler->recorder->rings->event;
    event.tid = tid;
    event.period_ns = pace_draw_period(PERIOD_NS);
    event.paused = true;
    if (!hold(sampler, &timer, error))
        return false;
    if (ring_add_timer(&sampler->timers.items[first], &event, &timer, error))
        return hold(sampler, &timer, error);
    if (error->os_errno == ESRCH) /* twins go in pairs */
        perf_handle_close(&sampler->timers.items[--sampler->timers.count]);
    return error->os_errno == ESRCH;
}

/* Ourselves, for our children to inherit; or every thread of that process and its descendants. */
static bool sample_on_cpu(struct child_sampler *sampler, pid_t pid, int cpu, size_t size,
                          perfregion_error *error) {
    struct sample_event event = {.cpu = cpu, .period_ns = PERIOD_NS, .inherit = INHERIT_ALL};
    const size_t first = sampler->timers.count;
    if (!pid)
        return add_twins(sampler, event, size, first, error);
    struct pid_list threads = {0};
    family_list_threads(pid, &threads);
    bool added = threads.count || FAIL(error, "there is no process %d", pid);
    for (size_t i = 0; added && i < threads.count; i++) {
        event.tid = threads.items[i];
        added = add_twins(sampler, event, size, first, error);
    }
    free(threads.items);
    return added;
}

static double ns_of(struct timeval time) {
    return (double)time.tv_sec * 1e9 + (double)time.tv_usec * 1e3;
}

/* What the samples should add up to. They fall short where threads live for less than a period. */
static double children_cpu_ns(const struct child_sampler *sampler) {
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    return ns_of(usage.ru_utime) + (sampler->sampling.user_only ? 0 : ns_of(usage.ru_stime));
}

/* The kernel lets children inherit an event only if it is bound to one CPU. */
bool child_sampler_start(struct child_sampler *sampler, pid_t pid, perfregion_error *error) {
    sampler->exec_ns = pid != 0;
    clock_init();
    sampler->quota.limit = REPORT_MEMORY_LIMIT;
    sampler->pool.quota = &sampler->quota;
    sampler->recorder = recorder_create((struct record_sink){take_record, sampler}, 0);
    sampler->unwinder = unwinder_create(&sampler->quota);
    if (!sampler->recorder || !sampler->unwinder)
        return fail_with_errno(error, ENOMEM, "cannot start", "sampling");
    int cpus = (int)sysconf(_SC_NPROCESSORS_CONF);
    for (int cpu = 0; cpu < cpus; cpu++) {
        size_t size = sample_ring_budget(sampler->recorder->user_only) * 3 / 4 / (size_t)cpus;
        if (!sample_on_cpu(sampler, pid, cpu, size, error))
            return false;
    }
    sampler->recorder->relay =
        (struct relay){sampler->timers.items, sampler->timers.count, .nominal_ns = PERIOD_NS};
    sampler->sampling.user_only = sampler->recorder->user_only;
    sampler->sampling.period_ns = PERIOD_NS;
    sampler->sampling.cpu_ns = -children_cpu_ns(sampler);
    unwinder_set_describer(sampler->unwinder, describe_as_region);
    return true;
}

static bool any_origin(const void *context, const struct sample_label *label,
                       struct stack_origin *origin) {
    (void)context;
    *origin = (struct stack_origin){.thread_name = "", .tid = (int32_t)label->thread};
    return true;
}

static void close_timers(struct child_sampler *sampler) {
    while (sampler->timers.count)
        sample_event_close(&sampler->timers.items[--sampler->timers.count],
                           &(struct sample_totals){0});
}

void child_sampler_stop(struct child_sampler *sampler) {
    recorder_drain(sampler->recorder);
    close_timers(sampler);
    sampler->sampling.cpu_ns += children_cpu_ns(sampler);
}

void child_sampler_take(struct child_sampler *sampler, struct stacks *stacks) {
    *stacks = (struct stacks){.pool = {.quota = &sampler->quota},
                              .sampling = &sampler->sampling,
                              .find_origin = any_origin};
    struct progress progress = {.terminal = stderr};
    stacks_take_unwound(stacks, sampler->unwinder,
                        !sampler->timers.count && isatty(STDERR_FILENO) ? &progress : NULL);
}

void child_sampler_free(struct child_sampler *sampler) {
    close_timers(sampler);
    recorder_destroy(sampler->recorder);
    unwinder_destroy(sampler->unwinder);
    quota_free_all(&sampler->quota);
}
