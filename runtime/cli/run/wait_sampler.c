#include "cli/run/wait_sampler.h"

#include "base/descriptor.h"
#include "base/warn.h"
#include "events/schedule.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

/* With many threads, looks grow rarer rather than take more than this part of a CPU. */
enum { REST_PER_WORK = 4 };

struct watched_thread {
    struct unwinder *unwinder;
    pid_t pid, tid;
    struct schedule_counts counts; /* at the last look */
    uint64_t looked_at;
    uint32_t node;
    bool was_asleep;

    struct schedule_counts settled; /* when its time asleep was last worked out */
    uint64_t settled_at;
    uint64_t restless_ns; /* since then, in which it may have slept */

    uint64_t blocked_ns, queued_ns; /* not yet made into samples */
    struct raw_sample_record last;  /* its latest sample of any kind */
    char last_stack[SAMPLE_MAX_STACK_BYTES];
};

static bool read_task_file(const struct watched_thread *thread, const char *name, char *text,
                           size_t size) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", thread->pid, thread->tid, name);
    return read_small_file(path, text, size);
}

static bool read_counts(const struct watched_thread *thread, struct schedule_counts *counts) {
    char text[SCHEDSTAT_SIZE];
    return read_task_file(thread, "schedstat", text, sizeof text) && schedule_parse(text, counts);
}

static void explain_refusal(const char *what) {
    if (errno != ENOENT && errno != ESRCH) /* it has ended */
        WARN_ONCE("cannot sample some waits, since a thread's %s cannot be read (%s); that needs "
                  "the right to trace the program, and a kernel built with CONFIG_SCHED_INFO",
                  what, errno_text(errno));
}

void wait_sampler_add(struct recorded_ring *ring, pid_t pid, struct unwinder *unwinder) {
    struct watched_thread *thread = calloc(1, sizeof *thread);
    if (thread) {
        thread->unwinder = unwinder;
        thread->pid = pid;
        thread->tid = ring->event.tid;
    }
    if (!thread || !read_counts(thread, &thread->counts)) {
        explain_refusal("schedstat");
        free(thread);
        return;
    }
    thread->settled = thread->counts;
    thread->settled_at = thread->looked_at = clock_ns();
    ring->watcher = thread;
}

/* Makes whole periods of `ns` into copies of the last sample. */
static void emit(struct watched_thread *thread, uint64_t *ns, enum sample_flag kind) {
    struct raw_sample_record *sample = &thread->last;
    const uint32_t period_ns = sample->label.period_ns;
    if (!period_ns || *ns < period_ns)
        return;
    sample->label.flags = (sample->label.flags & SAMPLE_FEW_REGISTERS) | kind;
    sample->header = sample_record_header(RECORD_RAW_SAMPLE, sizeof *sample, sample->stack_size);
    if (sample->label.node)
        unwinder_take_sample(thread->unwinder, sample, *ns / period_ns);
    *ns %= period_ns;
}

/* A thread that sleeps on is unwound once, when its last sample is about to be replaced. */
static void begin_sample(struct watched_thread *thread, const struct recorded_ring *ring,
                         uint32_t node) {
    emit(thread, &thread->blocked_ns, SAMPLE_BLOCKED);
    thread->last =
        (struct raw_sample_record){.label = ring->label, .pid = thread->pid, .time = clock_ns()};
    thread->last.label.node = node;
}

void wait_sampler_remove(struct recorded_ring *ring) {
    struct watched_thread *thread = ring->watcher;
    if (thread)
        emit(thread, &thread->blocked_ns, SAMPLE_BLOCKED);
    free(thread);
}

void wait_sampler_note(const struct recorder *recorder, const struct raw_sample_record *sample) {
    for (const struct recorded_ring *ring = recorder->rings; ring; ring = ring->next) {
        struct watched_thread *thread = ring->watcher;
        if (!thread || ring->label.thread != sample->label.thread ||
            ring->label.process_nonce != sample->label.process_nonce)
            continue;
        emit(thread, &thread->blocked_ns, SAMPLE_BLOCKED);
        thread->last = *sample;
        memcpy(thread->last_stack, sample + 1, sample->stack_size);
        thread->was_asleep = false;
        return;
    }
}

/* The file has "running", or ends with the stack pointer and the program counter. */
static bool is_asleep(const struct watched_thread *thread, uint64_t *stack_pointer, uint64_t *pc) {
    char text[256];
    if (!read_task_file(thread, "syscall", text, sizeof text)) {
        explain_refusal("registers");
        return false;
    }
    char *last = strrchr(text, ' ');
    const char *before = last ? memrchr(text, ' ', (size_t)(last - text)) : NULL;
    if (!before)
        return false;
    *stack_pointer = strtoull(before, NULL, 16);
    *pc = strtoull(last, NULL, 16);
    return *pc != 0;
}

/* A piece of memory is read whole or not at all, so each page is a piece. */
static uint32_t copy_stack(struct watched_thread *thread, uint64_t from, uint64_t top) {
    enum { PIECE = 4096 };
    const size_t size = top - from < SAMPLE_MAX_STACK_BYTES ? top - from : SAMPLE_MAX_STACK_BYTES;
    struct iovec pieces[SAMPLE_MAX_STACK_BYTES / PIECE + 1];
    size_t count = 0;
    for (uint64_t at = from; at < from + size; at += pieces[count++].iov_len) {
        const size_t in_page = PIECE - at % PIECE, left = from + size - at;
        pieces[count] = (struct iovec){(void *)(uintptr_t)at, in_page < left ? in_page : left};
    }
    const ssize_t copied = process_vm_readv(thread->tid, &(struct iovec){thread->last_stack, size},
                                            1, pieces, count, 0);
    return copied > 0 ? (uint32_t)copied & ~7u : 0;
}

/* Only while a thread sleeps are its sums exact. What they leave of the time, it has slept. */
static void settle(struct watched_thread *thread) {
    const uint64_t awake_ns = thread->counts.cpu_ns - thread->settled.cpu_ns +
                              thread->counts.queued_ns - thread->settled.queued_ns;
    const uint64_t passed_ns = thread->looked_at - thread->settled_at;
    const uint64_t asleep_ns = passed_ns > awake_ns ? passed_ns - awake_ns : 0;
    thread->blocked_ns += asleep_ns < thread->restless_ns ? asleep_ns : thread->restless_ns;
    thread->settled = thread->counts;
    thread->settled_at = thread->looked_at;
    thread->restless_ns = 0;
}

static bool has_not_run(const struct schedule_counts *before, const struct schedule_counts *now) {
    return now->turns == before->turns && now->cpu_ns == before->cpu_ns;
}

/* False if the thread woke meanwhile, which leaves a sample with no stack. */
static bool sample_asleep(struct watched_thread *thread, const struct recorded_ring *ring,
                          uint64_t stack_pointer, uint64_t pc) {
    struct raw_sample_record *sample = &thread->last;
    struct schedule_counts afterwards;
    begin_sample(thread, ring, thread->node);
    if (thread->node)
        sample->stack_size = copy_stack(thread, stack_pointer, ring->stack_top);
    if (!read_counts(thread, &afterwards) || !has_not_run(&thread->counts, &afterwards))
        return false;
    sample->label.flags = SAMPLE_FEW_REGISTERS;
    sample->registers[SAMPLE_STACK_POINTER] = stack_pointer;
    sample->registers[SAMPLE_PROGRAM_COUNTER] = pc;
    return true;
}

/* The scheduler adds a wait for the CPU when it is over. The thread was then where it was at the
 * look before. */
static void take_queueing(struct watched_thread *thread, const struct recorded_ring *ring,
                          uint64_t queued_ns) {
    thread->queued_ns += queued_ns;
    if (thread->queued_ns < ring->label.period_ns)
        return;
    if (thread->last.label.node != thread->node || !thread->last.label.period_ns)
        begin_sample(thread, ring, thread->node);
    emit(thread, &thread->queued_ns, SAMPLE_RUNQUEUE);
}

static void look_at(struct watched_thread *thread, const struct recorded_ring *ring) {
    const struct schedule_counts before = thread->counts;
    const uint64_t now = clock_ns();
    if (!read_counts(thread, &thread->counts))
        return;
    const uint64_t passed_ns = now - thread->looked_at;
    thread->looked_at = now;
    take_queueing(thread, ring, thread->counts.queued_ns - before.queued_ns);
    thread->node = atomic_load(&ring->log->node);

    uint64_t stack_pointer, pc;
    const bool sleeps = is_asleep(thread, &stack_pointer, &pc);
    const bool is_unmoved = has_not_run(&before, &thread->counts);
    /* Time that a hypervisor takes from a thread that runs on and on is no sleep. */
    if (sleeps || is_unmoved || thread->counts.turns != before.turns)
        thread->restless_ns += passed_ns;
    if (sleeps && !(thread->was_asleep && is_unmoved))
        thread->was_asleep = sample_asleep(thread, ring, stack_pointer, pc);
    else
        thread->was_asleep = sleeps;
    if (thread->was_asleep)
        settle(thread);
}

uint64_t wait_sampler_look(const struct recorder *recorder) {
    const uint64_t start_ns = clock_thread_cpu_ns();
    uint64_t interval_ns = UINT64_MAX;
    for (const struct recorded_ring *ring = recorder->rings; ring; ring = ring->next) {
        struct watched_thread *thread = ring->watcher;
        if (!thread)
            continue;
        look_at(thread, ring);
        interval_ns = ring->label.period_ns < interval_ns ? ring->label.period_ns : interval_ns;
    }
    const uint64_t rest_ns = REST_PER_WORK * (clock_thread_cpu_ns() - start_ns);
    return rest_ns > interval_ns ? rest_ns : interval_ns;
}
