#include "collectors/sampling/recorded_threads.h"

#include "base/futex.h"
#include "base/memory.h"
#include "base/warn.h"
#include "collectors/sampling/cpu_rings.h"
#include "events/perf_refusal.h"
#include "format/writer.h"

#include <errno.h>

enum {
    LARGEST_OWN_RING_PER_KHZ = 2 << 20, /* a thread waits while its ring is made */
    EARLIEST_FIRST_SAMPLE_NS = 100000
};

static size_t size_of_thread(const struct recorder *recorder) {
    return sizeof(struct recorded_thread) +
           cpu_rings_count(recorder->cpu_rings) * sizeof(struct sample_timer);
}

static struct sample_event timer_event(const struct recorder *recorder,
                                       const struct recorded_thread *thread) {
    return (struct sample_event){.tid = thread->tid,
                                 .cpu = -1,
                                 .period_ns = pace_draw_period(thread->label.period_ns),
                                 .switches = recorder->watcher != NULL,
                                 .user_only = recorder->user_only};
}

static bool open_own_ring(struct recorder *recorder, struct recorded_thread *thread, size_t size,
                          perfregion_error *refusal) {
    const struct recorded_ring shape = {.event = timer_event(recorder, thread),
                                        .kind = RING_OF_THREAD,
                                        .nominal_ns = thread->label.period_ns,
                                        .thread = thread};
    struct sample_timer timer = {.period_ns = shape.event.period_ns};
    if (!(thread->own_ring = ring_open(shape, size, &timer.handle, refusal)))
        return false;
    perf_handle_keep(&timer.handle);
    thread->timers.each[0] = timer;
    thread->timers.count = 1;
    thread->user_only = thread->own_ring->event.user_only;
    return true;
}

static bool share_cpu_rings(struct recorder *recorder, struct recorded_thread *thread) {
    struct sample_event event = timer_event(recorder, thread);
    const bool added = cpu_rings_add(recorder->cpu_rings, &event, &thread->timers);
    thread->user_only = event.user_only;
    return added;
}

/* Nobody knows how many threads are still to come, so each gets a smaller share than the last. They
 * leave room for the CPUs' rings, and for those of counters. */
static bool claim_own_ring(struct recorder *recorder, struct recorded_thread *thread, size_t budget,
                           size_t share) {
    const uint32_t nominal_ns = thread->label.period_ns;
    const size_t least = ring_size_for_whole_stacks(nominal_ns);
    const size_t size = share > least ? share : least;
    const size_t shared = cpu_rings_bytes(recorder->cpu_rings, budget, nominal_ns);
    const size_t claimed = atomic_fetch_add(&recorder->own_bytes, size) + size;
    if (claimed <= (budget > shared ? (budget - shared) / 2 : 0)) {
        thread->own_bytes = size;
        return true;
    }
    recorder->own_bytes -= size;
    return false;
}

static bool start_timers(struct recorder *recorder, struct recorded_thread *thread, size_t budget,
                         perfregion_error *refusal) {
    const size_t share = ring_size_within(budget / 8 / recorder->thread_count,
                                          LARGEST_OWN_RING_PER_KHZ, thread->label.period_ns);
    if (claim_own_ring(recorder, thread, budget, share))
        return open_own_ring(recorder, thread, thread->own_bytes, refusal) ||
               share_cpu_rings(recorder, thread);
    return share_cpu_rings(recorder, thread) || open_own_ring(recorder, thread, share, refusal);
}

/* A timer would miss every thread's start, and short threads altogether. So a second one fires at a
 * time that the first never does, into a ring that has room for no more than that one sample.
 * PERF_EVENT_IOC_REFRESH would stop it sooner, but can hang some kernels. */
static bool open_first_ring(struct recorder *recorder, struct recorded_thread *thread,
                            size_t budget) {
    const uint32_t nominal_ns = thread->label.period_ns, drawn_ns = pace_draw_gap(nominal_ns);
    if (nominal_ns < 2 * EARLIEST_FIRST_SAMPLE_NS)
        return false;
    const struct recorded_ring shape = {.event = {.tid = thread->tid,
                                                  .cpu = -1,
                                                  .period_ns = drawn_ns > EARLIEST_FIRST_SAMPLE_NS
                                                                   ? drawn_ns
                                                                   : EARLIEST_FIRST_SAMPLE_NS,
                                                  .stack_bytes = SAMPLE_MAX_STACK_BYTES,
                                                  .is_bare = true,
                                                  .user_only = recorder->user_only},
                                        .kind = RING_OF_FIRST_SAMPLE,
                                        .thread = thread};
    struct perf_handle handle = {0};
    if (++recorder->first_rings <= budget / 8 / SMALLEST_RING)
        thread->first_ring = ring_open(shape, SMALLEST_RING, &handle, NULL);
    perf_handle_close(&handle);
    recorder->first_rings -= !thread->first_ring;
    return thread->first_ring;
}

static void free_thread(struct recorder *recorder, struct recorded_thread *thread) {
    thread_timers_close(&thread->timers);
    recorder->own_bytes -= thread->own_bytes;
    recorder->thread_count--;
    memory_unmap(thread, size_of_thread(recorder));
}

static struct recorded_thread *sample_thread(struct recorder *recorder,
                                             const struct sampling_request *request,
                                             struct edge_log *log, perfregion_error *refusal) {
    struct recorded_thread *thread = memory_map(size_of_thread(recorder));
    if (!thread) {
        perf_explain_mmap(ENOMEM, refusal);
        return NULL;
    }
    const uint32_t nominal_ns = pace_period_of((uint32_t)request->frequency);
    *thread = (struct recorded_thread){
        .pid = request->header.pid,
        .tid = request->tid,
        .label = {request->header.process_nonce, request->thread, .period_ns = nominal_ns},
        .keeps_all = request->keeps_all,
        .stack_top = request->stack_top,
        .began_at = clock_ns(),
        .log = log,
        .next_edge = log->count,
        .timers = {.nominal_ns = nominal_ns, .each = thread->room_for_timers}};
    log->shortest_stay = clock_ticks_of(EDGE_SHORTEST_STAY_NS, recorder->first_rate);
    recorder->thread_count++;
    const size_t budget = sample_ring_budget(recorder->user_only);
    thread->timers.has_spare_first_sample = open_first_ring(recorder, thread, budget);
    if (!start_timers(recorder, thread, budget, refusal)) {
        recorder->first_rings -= thread->first_ring != NULL;
        ring_close(thread->first_ring);
        free_thread(recorder, thread);
        return NULL;
    }
    if (thread->user_only)
        recorder->user_only = true;
    return thread;
}

struct recorded_thread *recorder_open_thread(struct recorder *recorder,
                                             const struct sampling_request *request,
                                             struct edge_log *log, perfregion_error *refusal) {
    if (!log) {
        perf_explain_mmap(request->log_errno, refusal);
        return NULL;
    }
    if (log->finished)
        error_set(refusal, PERFREGION_ERROR_BUSY, ETIMEDOUT, "the launcher answered too late");
    struct recorded_thread *thread =
        refusal->kind ? NULL : sample_thread(recorder, request, log, refusal);
    atomic_store(&log->state, thread ? EDGE_LOG_SAMPLED : EDGE_LOG_REFUSED);
    futex_wake(&log->state);
    return thread;
}

static size_t bucket_of(pid_t tid) {
    return (uint32_t)tid % THREAD_BUCKETS;
}

static void link_thread(struct recorder *recorder, struct recorded_thread *thread) {
    struct recorded_thread **bucket = &recorder->buckets[bucket_of(thread->tid)];
    thread->next = recorder->threads;
    thread->next_in_bucket = *bucket;
    recorder->threads = *bucket = thread;
    if (thread->own_ring)
        ring_link(&recorder->rings, thread->own_ring);
    if (thread->first_ring)
        ring_link(&recorder->rings, thread->first_ring);
}

void recorder_add_thread(struct recorder *recorder, const struct sampling_request *request,
                         struct recorded_thread *thread, const perfregion_error *refusal) {
    const char *strings[] = {thread ? "" : refusal->message, NULL};
    struct {
        struct sampled_thread_record fields;
        char tail[sizeof refusal->message];
    } record = {
        .fields = {.process_nonce = request->header.process_nonce, .thread = request->thread}};
    record.fields.header = sample_record_header(RECORD_SAMPLED_THREAD, sizeof record.fields,
                                                record_strings_size(strings));
    if (thread) {
        link_thread(recorder, thread);
        record.fields.user_only = thread->user_only;
        record.fields.period_ns = thread->label.period_ns;
    }
    record_put_strings(&record.fields.header, strings);
    recorder->sink.take(recorder->sink.context, &record.fields.header);
}

void recorder_spend_first_ring(struct recorder *recorder, struct recorded_thread *thread) {
    if (!thread->first_ring)
        return;
    thread->first_ring->is_spent = true;
    thread->first_ring = NULL;
    recorder->first_rings--;
}

void recorder_remove_thread(struct recorder *recorder, struct recorded_thread **link) {
    struct recorded_thread *thread = *link, **bucket = &recorder->buckets[bucket_of(thread->tid)];
    if (recorder->watcher)
        recorder->watcher->ended(thread);
    *link = thread->next;
    while (*bucket != thread)
        bucket = &(*bucket)->next_in_bucket;
    *bucket = thread->next_in_bucket;
    recorder_spend_first_ring(recorder, thread);
    if (thread->own_ring)
        thread->own_ring->is_spent = true;
    memory_unmap(thread->log, sizeof *thread->log);
    free_thread(recorder, thread);
}

struct recorded_thread *recorder_find_thread(const struct recorder *recorder, pid_t tid) {
    struct recorded_thread *thread = recorder->buckets[bucket_of(tid)];
    while (thread && thread->tid != tid)
        thread = thread->next_in_bucket;
    return thread;
}
