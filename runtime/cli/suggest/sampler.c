#include "cli/suggest/sampler.h"

#include "base/settings.h"
#include "report/read/load.h"
#include "report/util/failure.h"

#include <errno.h>
#include <unistd.h>

enum { PERIOD_NS = 1000000000 / DEFAULT_SAMPLE_HZ };

static int32_t pid_of(const struct record_header *record) {
    if (record->type == RECORD_RAW_SAMPLE)
        return ((const struct raw_sample_record *)record)->pid;
    return record->type == RECORD_MAPPING ? ((const struct mapping_record *)record)->pid : 0;
}

static void take_record(void *context, const struct record_header *record) {
    struct child_sampler *sampler = context;
    /* The kernel does not report the mappings that a process inherits by fork. */
    int32_t pid = pid_of(record);
    if (pid && !unwinder_process_of(sampler->unwinder, pid))
        mappings_snapshot(&sampler->snapshot, (uint64_t)pid, pid, pid, sampler->recorder->sink);
    unwinder_take(sampler->unwinder, record);
    sampling_add_losses(&sampler->sampling, record);
}

/* The kernel lets children inherit an event only if it is bound to one CPU. */
bool child_sampler_start(struct child_sampler *sampler, perfregion_error *error) {
    clock_init();
    sampler->budget.limit = REPORT_MEMORY_LIMIT;
    sampler->recorder = recorder_create((struct record_sink){take_record, sampler}, 0);
    sampler->unwinder = unwinder_create(&sampler->budget);
    if (!sampler->recorder || !sampler->unwinder)
        return fail_for_memory(error, &sampler->budget);
    int cpus = (int)sysconf(_SC_NPROCESSORS_CONF);
    for (int cpu = 0; cpu < cpus; cpu++) {
        struct sample_event event = {.cpu = cpu, .period_ns = PERIOD_NS, .after_exec = true};
        size_t size = sample_ring_budget(sampler->recorder->user_only) * 3 / 4 / (size_t)cpus;
        struct perf_handle handle;
        if (recorder_add_ring(sampler->recorder, event, size, &handle, error))
            perf_handle_close(&handle);
        else if (error->os_errno != ENODEV) /* the CPU is offline */
            return false;
    }
    sampler->sampling.user_only = sampler->recorder->user_only;
    return true;
}

static bool any_origin(const void *context, const struct sample_label *label,
                       struct stack_origin *origin) {
    (void)context;
    *origin = (struct stack_origin){.thread_name = "", .tid = (int32_t)label->thread};
    return true;
}

bool child_sampler_finish(struct child_sampler *sampler, struct stacks *stacks,
                          perfregion_error *error) {
    recorder_drain(sampler->recorder);
    *stacks = (struct stacks){.pool = {.budget = &sampler->budget},
                              .sampling = &sampler->sampling,
                              .find_origin = any_origin};
    struct progress progress = {.terminal = stderr};
    return stacks_take_unwound(stacks, sampler->unwinder,
                               isatty(STDERR_FILENO) ? &progress : NULL) ||
           fail_for_memory(error, &sampler->budget);
}

void child_sampler_free(struct child_sampler *sampler) {
    recorder_destroy(sampler->recorder);
    unwinder_destroy(sampler->unwinder);
}
