#include "collectors/sampling/launcher/sample_service.h"

#include "attach/launcher/target.h"
#include "base/identity.h"
#include "base/memory.h"
#include "base/warn.h"
#include "collectors/sampling/launcher/stuck.h"
#include "collectors/sampling/launcher/wait_sampler.h"
#include "collectors/sampling/preemptions.h"
#include "collectors/sampling/promptness.h"
#include "collectors/sampling/recorded_threads.h"
#include "collectors/sampling/recorder.h"
#include "format/block_buffer.h"
#include "format/writer.h"
#include "report/read/load.h"
#include "report/stacks/unwinder.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* Stacks are unwound as they arrive, so no copy of the program's data reaches the disk. */
struct sample_service {
    struct recorder *recorder;
    struct quota quota;
    struct unwinder *unwinder;
    struct wait_ledger ledger;
    idle_thread_list idle_threads;
    int timer, directory;
    bool samples_waits;
    char file_name[FORMAT_FILE_NAME_SIZE];
    struct block_buffer output;
};

static void take_record(void *context, const struct record_header *record) {
    struct sample_service *service = context;
    if (record_is_raw(record))
        unwinder_take(service->unwinder, record);
    else
        block_buffer_take(&service->output, record);
}

static void close_service(struct sample_service *service) {
    recorder_destroy(service->recorder);
    unwinder_destroy(service->unwinder);
    ledger_clear(&service->ledger);
    if (service->timer >= 0)
        close(service->timer);
    if (service->output.file >= 0)
        close(service->output.file);
    free(service);
}

struct sample_service *sample_service_open(int directory, bool samples_waits) {
    struct sample_service *service = calloc(1, sizeof *service);
    if (!service) {
        warn_always("cannot sample: %s", errno_text(errno));
        return NULL;
    }
    clock_init();
    service->quota.limit = REPORT_MEMORY_LIMIT;
    service->ledger.pool.quota = &service->quota;
    format_file_name(service->file_name, getpid(), identity_nonce(), SAMPLES_FILE_KIND);
    service->output.file = -1;
    if ((service->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)) < 0 ||
        !(service->recorder = recorder_create((struct record_sink){take_record, service}, 0)) ||
        !(service->unwinder = unwinder_create(&service->quota)) ||
        (service->output.file = format_create_file(directory, service->file_name, 0)) < 0) {
        warn_always("cannot start sampling into %s: %s", service->file_name, errno_text(errno));
        close_service(service);
        return NULL;
    }
    service->directory = directory;
    service->samples_waits = samples_waits;
    service->recorder->watcher = samples_waits ? &wait_watcher : NULL;
    ask_for_prompt_turns();
    recorder_follow_libraries(service->recorder, true);
    sample_service_work(service);
    return service;
}

static struct edge_log *map_log(const int *fds, size_t fd_count) {
    struct stat status;
    errno = EMFILE; /* why the kernel drops a descriptor from a message */
    if (!fd_count || fstat(*fds, &status) != 0 || (size_t)status.st_size < sizeof(struct edge_log))
        return NULL;
    void *log = mmap(NULL, sizeof(struct edge_log), PROT_READ | PROT_WRITE, MAP_SHARED, *fds, 0);
    return log == MAP_FAILED ? NULL : log;
}

static void check_request(const struct sampling_request *request, perfregion_error *refusal) {
    uint64_t own_namespace = identity_pid_namespace();
    if (request->pid_namespace != own_namespace || !own_namespace)
        error_set(refusal, PERFREGION_ERROR_UNSUPPORTED, 0,
                  "the process has no /proc, or a PID namespace of its own; start perfregion "
                  "inside its container");
}

/* The process may have a pid namespace of its own, and may name no thread but its own. */
static void translate(struct sample_service *service, pid_t sender,
                      struct sampling_request *request) {
    struct target target;
    target_open_directory(&target, sender);
    const pid_t tid = target_thread(&target, request->tid);
    service->recorder->mappings.root_of = target_shares(&target, "mnt") ? 0 : sender;
    target_close(&target);
    request->header.pid = sender;
    request->tid = tid ? tid : request->tid;
    request->pid_namespace = tid ? identity_pid_namespace() : 0;
}

/* Those of a thread that has run on since it asked. */
static uint64_t samples_missed(const struct recorded_thread *thread, uint64_t asked_at_cpu_ns) {
    struct schedule_counts counts;
    return sleeper_read_counts(thread, &counts) && counts.cpu_ns > asked_at_cpu_ns
               ? (counts.cpu_ns - asked_at_cpu_ns) / thread->label.period_ns
               : 0;
}

static void serve_request(struct sample_service *service, pid_t sender,
                          struct sampling_request request, const int *fds, size_t fd_count) {
    struct edge_log *log = map_log(fds, fd_count);
    if (!log && !request.log_errno)
        request.log_errno = errno;
    perfregion_error refusal = {0};
    if (sender)
        translate(service, sender, &request);
    check_request(&request, &refusal);

    /* Frees the rings of ended threads, and ends the samples of a program that has exec'd. */
    struct recorder *recorder = service->recorder;
    recorder_drain(recorder);
    if (!refusal.kind &&
        unwinder_process_of(service->unwinder, request.header.pid) != request.header.process_nonce)
        mappings_snapshot(&recorder->mappings, request.header.process_nonce, request.header.pid,
                          request.tid, recorder->sink);
    struct recorded_thread *thread = recorder_open_thread(recorder, &request, log, &refusal);
    recorder_add_thread(recorder, &request, thread, &refusal);
    if (!thread)
        memory_unmap(log, sizeof *log);
    else if (log && log->went_on)
        recorder->losses[SAMPLE_LOSS_SAMPLES] += samples_missed(thread, request.cpu_ns);
    if (thread && service->samples_waits)
        wait_sampler_add(thread, recorder, service->unwinder, &service->ledger);
}

void sample_service_receive(struct sample_service *service, pid_t sender, const void *message,
                            size_t size, const int *fds, size_t fd_count) {
    const struct sampling_request *request = message;
    if (size == sizeof *request && request->frequency > 0 && request->tid > 0)
        serve_request(service, sender, *request, fds, fd_count);
    for (size_t i = 0; i < fd_count; i++)
        close(fds[i]);
}

void sample_service_watch(struct sample_service *service, pid_t pid) {
    if (service->samples_waits)
        stuck_watch(&service->idle_threads, &service->ledger.pool, pid);
}

int sample_service_fd(const struct sample_service *service) {
    return service->timer;
}

void sample_service_work(struct sample_service *service) {
    const uint64_t drain_ns = recorder_drain(service->recorder);
    if (!service->samples_waits) /* which has samples of that time */
        preemptions_look(service->recorder);
    const uint64_t look_ns =
        service->samples_waits ? wait_sampler_look(service->recorder) : drain_ns;
    const uint64_t interval_ns = look_ns < drain_ns ? look_ns : drain_ns;
    timerfd_settime(service->timer, 0, &(struct itimerspec){.it_value.tv_nsec = (long)interval_ns},
                    NULL);
}

struct live_name {
    char text[FORMAT_FILE_NAME_SIZE + sizeof "_live" SAMPLES_FILE_KIND FORMAT_SUFFIX ".draft"];
};

/* It is read right after the main file, whose locations it uses. */
static struct live_name live_name(const struct sample_service *service, const char *suffix) {
    struct live_name name;
    snprintf(name.text, sizeof name.text, "%s_live" SAMPLES_FILE_KIND FORMAT_SUFFIX "%s",
             service->file_name, suffix);
    return name;
}

void sample_service_snapshot(struct sample_service *service) {
    static struct block_buffer live;
    const struct live_name draft = live_name(service, ".draft");
    sample_service_work(service);
    unwinder_emit_locations(service->unwinder,
                            (struct record_sink){block_buffer_take, &service->output}, NULL);
    block_buffer_flush(&service->output);
    live.error = 0;
    if ((live.file = format_create_file(service->directory, draft.text, 0)) < 0)
        return;
    unwinder_emit_stacks(service->unwinder, (struct record_sink){block_buffer_take, &live});
    block_buffer_flush(&live);
    close(live.file);
    if (live.error || renameat(service->directory, draft.text, service->directory,
                               live_name(service, "").text) != 0)
        unlinkat(service->directory, draft.text, 0);
}

bool sample_service_finish(struct sample_service *service) {
    unlinkat(service->directory, live_name(service, "").text, 0);
    sample_service_work(service);
    stuck_enter(&service->idle_threads, &service->ledger, service->unwinder, service->recorder);
    recorder_remove_rings(service->recorder);
    struct progress progress = {.terminal = stderr};
    unwinder_finish(service->unwinder, (struct record_sink){block_buffer_take, &service->output},
                    isatty(STDERR_FILENO) ? &progress : NULL);
    if (service->samples_waits)
        ledger_emit(&service->ledger, service->unwinder,
                    (struct record_sink){block_buffer_take, &service->output});
    block_buffer_flush(&service->output);
    int failure = service->output.error;
    if (failure)
        warn_always("cannot write the samples to %s: %s", service->file_name, errno_text(failure));
    close_service(service);
    return !failure;
}
