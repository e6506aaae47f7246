/* Reading a recorder's rings, and finding each sample's node. */
#include "collectors/sampling/recorder.h"

#include "collectors/contract.h"
#include "collectors/sampling/cpu_rings.h"
#include "collectors/sampling/preemptions.h"
#include "collectors/sampling/recorded_threads.h"

enum {
    LONGEST_INTERVAL_NS = 5000000, /* a third of the time in which an edge log can fill */
    SHORTEST_INTERVAL_NS = 250000,
    CLOCK_BASELINE_NS = 50000000
};

struct kernel_sample {
    struct perf_event_header header;
    int32_t pid, tid;
    uint64_t time, period;
    uint64_t register_abi;
};

/* The end of any other record. */
struct kernel_origin {
    int32_t pid, tid;
    uint64_t time;
};

struct kernel_loss {
    struct perf_event_header header;
    uint64_t id, count;
};

static void emit(const struct recorder *recorder, const struct record_header *record) {
    recorder->sink.take(recorder->sink.context, record);
}

static bool is_wanted(const struct recorder *recorder, pid_t pid) {
    return !recorder->only_pid || pid == recorder->only_pid;
}

/* The rate comes from the recent past only, because NTP keeps changing it. It does so by far
 * less than a suspend of the machine seems to. */
static void read_clock(struct recorder *recorder) {
    recorder->now = clock_pair_now();
    if (recorder->now.ns - recorder->recent_clock.ns > CLOCK_BASELINE_NS) {
        recorder->oldest_clock = recorder->recent_clock;
        recorder->recent_clock = recorder->now;
    }
    const uint64_t rate = clock_rate_between(recorder->oldest_clock, recorder->now);
    const uint64_t first = recorder->first_rate;
    recorder->rate = rate > first - first / 8 && rate < first + first / 8 ? rate : first;
}

static uint64_t ticks_at(const struct recorder *recorder, uint64_t ns) {
    const struct clock_pair now = recorder->now;
    return ns < now.ns ? now.ticks - clock_ticks_of(now.ns - ns, recorder->rate)
                       : now.ticks + clock_ticks_of(ns - now.ns, recorder->rate);
}

static uint64_t entry_at(const struct edge_log *log, uint64_t index) {
    return atomic_load_explicit(&log->entries[index % EDGE_LOG_ENTRIES], memory_order_acquire);
}

/* The first entry in [low, high) that was logged after `ticks`, or `high`. */
static uint64_t first_edge_after(const struct edge_log *log, uint64_t low, uint64_t high,
                                 uint64_t ticks) {
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (edge_is_before(entry_at(log, middle), ticks))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* False if the thread has already overwritten the entry that would tell. */
static bool find_node(const struct recorded_thread *thread, uint64_t ticks, uint32_t *node) {
    const struct edge_log *log = thread->log;
    /* The node first: if the thread has left it since, the count shows that. */
    *node = atomic_load_explicit(&log->node, memory_order_acquire);
    uint64_t count = atomic_load_explicit(&log->count, memory_order_acquire);
    /* The thread goes on writing over the oldest entries meanwhile. */
    const uint64_t reach = EDGE_LOG_ENTRIES - EDGE_LOG_ENTRIES / 16;
    uint64_t oldest = count - thread->next_edge > reach ? count - reach : thread->next_edge;
    uint64_t found = first_edge_after(log, oldest, count, ticks);
    if (found < count)
        *node = edge_node(entry_at(log, found));
    bool overrun = atomic_load(&log->count) - oldest >= EDGE_LOG_ENTRIES;
    return !overrun && (found > oldest || oldest == thread->next_edge);
}

/* Leaves out what lies above the thread's first frame, such as the environment. */
static void copy_registers_and_stack(struct recorder *recorder, const struct recorded_ring *ring,
                                     uint64_t position, uint64_t stack_top) {
    struct raw_sample_record *sample = &recorder->sample;
    uint64_t room, size = 0;
    position = sample_ring_copy(&ring->ring, position, sample->registers,
                                SAMPLE_REGISTERS * sizeof *sample->registers);
    position = sample_ring_copy(&ring->ring, position, &room, sizeof room);
    if (room)
        sample_ring_copy(&ring->ring, position + room, &size, sizeof size);
    uint64_t depth = stack_top - sample->registers[SAMPLE_STACK_POINTER];
    sample->stack_size = (uint32_t)(depth < size ? depth : size) & ~7u;
    sample_ring_copy(&ring->ring, position, recorder->sample_stack, sample->stack_size);
}

/* NULL for a thread that is not sampled through this ring at that time. */
static struct recorded_thread *thread_of(const struct recorder *recorder,
                                         const struct recorded_ring *ring, pid_t tid,
                                         uint64_t time) {
    struct recorded_thread *thread =
        ring->kind == RING_OF_CPU ? recorder_find_thread(recorder, tid) : ring->thread;
    if (!thread || (ring->kind == RING_OF_CPU && thread->own_ring))
        return NULL;
    return thread->ended_at && time >= thread->ended_at ? NULL : thread;
}

/* Returns how many samples it counts as. */
static uint32_t label_for_thread(struct recorder *recorder, const struct recorded_ring *ring,
                                 struct recorded_thread *thread,
                                 const struct kernel_sample *taken) {
    struct sample_label *label = &recorder->sample.label;
    *label = thread->label;
    uint64_t ns = label->period_ns;
    if (ring->kind == RING_OF_FIRST_SAMPLE)
        recorder_spend_first_ring(recorder, thread);
    else
        ns = thread_timers_weigh(
            &thread->timers, (struct timer_sample){ring->event.cpu, taken->time, taken->period});
    const uint32_t count = pace_round(&thread->rounding, ns, label->period_ns);
    thread->samples += count;
    if (find_node(thread, ticks_at(recorder, taken->time), &label->node))
        return label->node != NODE_OF_NOTHING && (label->node || thread->keeps_all) ? count : 0;
    recorder->losses[SAMPLE_LOSS_SAMPLES] += count;
    return 0;
}

static void take_sample(struct recorder *recorder, struct recorded_ring *ring) {
    struct kernel_sample taken;
    uint64_t position = sample_ring_copy(&ring->ring, ring->drained, &taken, sizeof taken);
    struct raw_sample_record *sample = &recorder->sample;
    *sample = (struct raw_sample_record){
        .label = {.thread = (uint32_t)taken.tid, .period_ns = ring->nominal_ns},
        .pid = taken.pid,
        .time = taken.time};
    struct recorded_thread *thread = thread_of(recorder, ring, taken.tid, taken.time);
    if (ring->kind == RING_OF_ANYONE)
        ring->latest_period_ns = (uint32_t)taken.period;
    else if (ring->kind == RING_OF_THREAD)
        ring->latest_period_ns = sample_timer_period_at(ring->thread->timers.each, taken.time);
    uint32_t count = 0;
    if (thread)
        count = label_for_thread(recorder, ring, thread, &taken);
    else if (ring->kind == RING_OF_ANYONE && is_wanted(recorder, taken.pid))
        count = pace_round(&ring->rounding, taken.period, ring->nominal_ns);
    if (!count)
        return;
    if ((taken.header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER)
        sample->label.flags = SAMPLE_IN_KERNEL;
    if (taken.register_abi != PERF_SAMPLE_REGS_ABI_NONE)
        copy_registers_and_stack(recorder, ring, position, thread ? thread->stack_top : 0);
    sample->header = sample_record_header(RECORD_RAW_SAMPLE, sizeof *sample, sample->stack_size);
    while (count--)
        emit(recorder, &sample->header);
    if (thread && recorder->watcher)
        recorder->watcher->sampled(thread, sample);
}

static struct kernel_origin origin_of(const struct recorded_ring *ring, uint64_t position,
                                      struct perf_event_header header) {
    struct kernel_origin origin;
    sample_ring_copy(&ring->ring, position + header.size - sizeof origin, &origin, sizeof origin);
    return origin;
}

static void take_switch(struct recorder *recorder, const struct recorded_ring *ring,
                        struct perf_event_header header) {
    const struct kernel_origin origin = origin_of(ring, ring->drained, header);
    struct recorded_thread *thread = thread_of(recorder, ring, origin.tid, origin.time);
    struct cpu_switch event = {origin.time, SWITCHED_IN, 0};
    if (!thread)
        return;
    if (header.misc & PERF_RECORD_MISC_SWITCH_OUT) {
        event.kind = header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? PREEMPTED : WENT_TO_SLEEP;
        if (!find_node(thread, ticks_at(recorder, origin.time), &event.node)) {
            event.node = 0;
            recorder->losses[SAMPLE_LOSS_SAMPLES]++;
        }
        event.node = event.node == NODE_OF_NOTHING ? 0 : event.node;
    }
    recorder->watcher->switched(thread, event);
}

/* The lost samples came at the period of the last that fitted, and count as the others do. */
static void take_loss(struct recorder *recorder, const struct recorded_ring *ring) {
    struct kernel_loss loss;
    sample_ring_copy(&ring->ring, ring->drained, &loss, sizeof loss);
    if (ring->latest_period_ns)
        loss.count =
            (loss.count * ring->latest_period_ns + ring->nominal_ns - 1) / ring->nominal_ns;
    recorder->losses[ring->nominal_ns ? SAMPLE_LOSS_SAMPLES : SAMPLE_LOSS_MAPPINGS] += loss.count;
}

static void take_samples(struct recorder *recorder, struct recorded_ring *ring) {
    struct perf_event_header header;
    for (; ring->drained < ring->drain_until && !ring->is_spent; ring->drained += header.size) {
        sample_ring_copy(&ring->ring, ring->drained, &header, sizeof header);
        if (header.type == PERF_RECORD_SAMPLE)
            take_sample(recorder, ring);
        else if (header.type == PERF_RECORD_SWITCH)
            take_switch(recorder, ring, header);
        else if (header.type == PERF_RECORD_LOST)
            take_loss(recorder, ring);
        else if (header.type == PERF_RECORD_THROTTLE)
            recorder->losses[SAMPLE_LOSS_THROTTLES]++;
    }
    sample_ring_release(&ring->ring, ring->drained);
}

static void end_thread(struct recorded_thread *thread, uint64_t time) {
    if (!thread || thread->ended_at || time < thread->began_at)
        return;
    thread->ended_at = time;
    thread_timers_close(&thread->timers);
}

/* A thread of another process can go without finishing its log. An exec ends all of a process's
 * threads, and the one that called it takes the id of the first. */
static void take_ending(struct recorder *recorder, const struct recorded_ring *ring,
                        struct perf_event_header header) {
    const struct kernel_origin origin = origin_of(ring, ring->scanned, header);
    if (header.type == PERF_RECORD_EXIT)
        end_thread(thread_of(recorder, ring, origin.tid, origin.time), origin.time);
    else if (header.misc & PERF_RECORD_MISC_COMM_EXEC)
        for (struct recorded_thread *thread = recorder->threads; thread; thread = thread->next)
            end_thread(thread->pid == origin.pid ? thread : NULL, origin.time);
}

/* Returns whether there were any mappings. */
static bool take_mappings_and_endings(struct recorder *recorder, struct recorded_ring *ring) {
    bool found = false;
    struct perf_event_header header;
    for (uint64_t head = sample_ring_head(&ring->ring); ring->scanned < head;
         ring->scanned += header.size) {
        sample_ring_copy(&ring->ring, ring->scanned, &header, sizeof header);
        if ((header.type == PERF_RECORD_EXIT || header.type == PERF_RECORD_COMM) &&
            !recorder->only_pid)
            take_ending(recorder, ring, header);
        if (header.type != PERF_RECORD_MMAP2)
            continue;
        const struct mapping_record *mapping =
            mapping_from_ring(&recorder->mappings, &ring->ring, ring->scanned);
        if (is_wanted(recorder, mapping->pid)) {
            emit(recorder, &mapping->header);
            found = true;
        }
    }
    return found;
}

/* In this order: a sample is in a ring before the thread logs leaving its node, or finishes. */
static void mark_what_to_drain(struct recorder *recorder) {
    recorder->drained_ns = clock_ns();
    for (struct recorded_thread *thread = recorder->threads; thread; thread = thread->next) {
        thread->finished = thread->ended_at || atomic_load(&thread->log->finished);
        thread->edges_at_start = atomic_load(&thread->log->count);
    }
    cpu_rings_link(recorder->cpu_rings, &recorder->rings, &recorder->relay);
    for (struct recorded_ring *ring = recorder->rings; ring; ring = ring->next)
        ring->drain_until = sample_ring_head(&ring->ring);
}

static void tidy_up(struct recorder *recorder) {
    for (struct recorded_thread **link = &recorder->threads, *thread; (thread = *link);) {
        if (thread->finished) {
            preemptions_emit_noted(thread, recorder->sink);
            recorder_remove_thread(recorder, link);
            continue;
        }
        thread->next_edge = thread->edges_at_start;
        thread_timers_vary(&thread->timers);
        link = &thread->next;
    }
    for (struct recorded_ring **link = &recorder->rings, *ring; (ring = *link);) {
        if (ring->is_spent) {
            *link = ring->next;
            ring_close(ring);
        } else {
            link = &ring->next;
        }
    }
    relay_keep_up(&recorder->relay);
}

/* A quarter of the time in which the first ring could fill. */
static uint64_t drain_interval(const struct recorder *recorder) {
    uint64_t interval = LONGEST_INTERVAL_NS;
    for (const struct recorded_ring *ring = recorder->rings; ring; ring = ring->next) {
        uint64_t quarter = ring->ring.size / ring->event.stack_bytes * ring->nominal_ns / 4;
        if (quarter && quarter < interval)
            interval = quarter;
    }
    return interval > SHORTEST_INTERVAL_NS ? interval : SHORTEST_INTERVAL_NS;
}

/* Mappings go first and from every ring, since one thread can run what another has loaded. */
uint64_t recorder_drain(struct recorder *recorder) {
    mark_what_to_drain(recorder);
    read_clock(recorder);
    bool new_mappings = false;
    for (struct recorded_ring *ring = recorder->rings; ring; ring = ring->next)
        new_mappings |= take_mappings_and_endings(recorder, ring);
    for (struct recorded_ring *ring = recorder->rings; ring; ring = ring->next)
        take_samples(recorder, ring);
    tidy_up(recorder);
    emit_sample_losses(recorder->sink, recorder->losses);
    const struct drained_record drained = {sample_record_header(RECORD_DRAINED, sizeof drained, 0),
                                           recorder->drained_ns};
    if (new_mappings)
        emit(recorder, &drained.header);
    return drain_interval(recorder);
}
