/* The events and rings are the launcher's, so the program gets no descriptor, thread or signal from
 * us, and a crash loses nothing. With no launcher, local_sampler.c takes its place. */
#include "collectors/sampling/collector.h"

#include "base/channel.h"
#include "base/clock.h"
#include "base/futex.h"
#include "base/identity.h"
#include "base/memory.h"
#include "base/signal_guard.h"
#include "base/warn.h"
#include "collectors/sampling/local_sampler.h"
#include "collectors/sampling/preemptions.h"
#include "events/sample_ring.h"
#include "storage/launcher_link.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

static int frequency;
static uint32_t process_flags;

static bool start(const struct settings *settings) {
    const bool has_budget = settings_have_budget(settings);
    frequency = settings_sample_hz(settings);
    process_flags =
        (settings->sample_hz ? PROCESS_SAMPLED : 0) | (has_budget ? PROCESS_BUDGETED : 0);
    if (frequency && !launcher_was_reached())
        local_sampler_prepare(frequency);
    return frequency;
}

static bool join_profile(struct process_record *process) {
    process->flags |= process_flags;
    if (!storage_place().shared)
        local_sampler_start(storage_place(), frequency, process_flags & PROCESS_BUDGETED);
    return true;
}

/* Above a thread's first frame, libc keeps its control block, or the kernel the environment. */
static uint64_t stack_top(void) {
    uintptr_t here = (uintptr_t)__builtin_frame_address(0), thread = (uintptr_t)pthread_self();
    uintptr_t process_start = getauxval(AT_RANDOM);
    return thread - here < process_start - here ? thread : process_start;
}

/* Shared even with no launcher: after a fork, private pages would fault inside regions. */
static struct edge_log *map_log(int fd) {
    void *log = mmap(NULL, sizeof(struct edge_log), PROT_READ | PROT_WRITE,
                     MAP_SHARED | MAP_POPULATE | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);
    return log == MAP_FAILED ? NULL : log;
}

/* A thread that can wait no longer keeps its log, and is sampled once the launcher gets to it. */
static bool await_answer(struct edge_log *log) {
    struct patience patience = patience_of(CHANNEL_TIMEOUT_SECONDS);
    while (atomic_load(&log->state) == EDGE_LOG_WAITING && launcher_may_wait(&patience))
        futex_wait(&log->state, EDGE_LOG_WAITING, (uint64_t)patience_slice_ns(&patience));
    const uint32_t answer = atomic_load(&log->state);
    log->went_on = answer == EDGE_LOG_WAITING;
    return answer != EDGE_LOG_REFUSED;
}

static bool ask_launcher(struct sampling_request *request, struct edge_log **log) {
    request->pid_namespace = identity_pid_namespace();
    int fd = memfd_create("perfregion-edges", MFD_CLOEXEC);
    if (fd < 0 || ftruncate(fd, sizeof **log) != 0 || !(*log = map_log(fd))) {
        request->log_errno = errno;
        signal_guard_absorb(errno);
    }
    bool sent = launcher_tell(request, sizeof *request, &fd, *log ? 1 : 0);
    if (fd >= 0)
        close(fd);
    return sent && *log && await_answer(*log);
}

static bool ask_own_process(struct sampling_request *request, struct edge_log **log) {
    if (!(*log = map_log(-1)))
        request->log_errno = errno;
    return local_sampler_add_thread(request, *log);
}

static void start_thread(void *state, struct thread_record *record) {
    struct sampling_request request = {
        .header = {RUN_PROTOCOL, MESSAGE_SAMPLER, getpid(), storage_place().process_nonce},
        .tid = record->tid,
        .frequency = frequency,
        .thread = record->index,
        .keeps_all = (process_flags & PROCESS_BUDGETED) != 0,
        .stack_top = stack_top(),
        .cpu_ns = clock_thread_cpu_ns()};
    struct edge_log *log = NULL;
    if (!(storage_place().shared ? ask_launcher : ask_own_process)(&request, &log)) {
        memory_unmap(log, sizeof *log);
        return;
    }
    memory_prefault(log, sizeof *log);
    *(struct thread_sampler *)state = (struct thread_sampler){log, clock_ticks()};
}

static void stop_thread(void *state) {
    struct edge_log *log = ((struct thread_sampler *)state)->log;
    if (!log)
        return;
    sample_ring_flush_losses();
    if (process_flags & PROCESS_BUDGETED && !storage_place().shared)
        preemptions_note_own(log);
    atomic_store(&log->finished, true);
    if (storage_place().shared)
        memory_unmap(log, sizeof *log);
}

static void retag(void *state, const char *tag) {
    struct edge_log *log = ((struct thread_sampler *)state)->log;
    if (!log)
        return;
    atomic_store_explicit(&log->tag[0], '\0', memory_order_release);
    for (size_t i = tag ? strlen(tag) + 1 : 0; i-- > 0;)
        atomic_store_explicit(&log->tag[i], tag[i], memory_order_release);
}

static void forget_thread(void *state) {
    memory_unmap(((struct thread_sampler *)state)->log, sizeof(struct edge_log));
}

const struct collector sampling_collector = {.start = start,
                                             .join_profile = join_profile,
                                             .finish = local_sampler_finish,
                                             .forget = local_sampler_forget,
                                             .start_thread = start_thread,
                                             .stop_thread = stop_thread,
                                             .forget_thread = forget_thread,
                                             .retag = retag};
