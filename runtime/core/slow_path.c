#include "core/slow_path.h"

static bool is_measuring(const struct thread *thread) {
    return thread && (thread->modes & MODE_STATISTICS) && thread_depth(thread) > 0;
}

void slow_path_begin(struct slow_path *slow, struct thread *thread) {
    if (is_measuring(thread)) {
        slow->start = thread->modes & MODE_COUNTERS
                          ? counters_read_at_exit(&thread->counters, thread->slow_path_slots[0])
                          : clock_ticks();
        if (thread->modes & MODE_SAMPLE)
            sampler_edge(&thread->sampler, 0, slow->start);
    }
    slow->thread = thread;
    signal_guard_begin(&slow->guard);
    this_thread.on_slow_path = true;
}

/* Moves each open region's first reading on by what the slow path counted. */
static void leave_out_counts(struct thread *thread) {
    uint64_t *before = thread->slow_path_slots[0], *after = thread->slow_path_slots[1];
    counters_read_at_entry(&thread->counters, after);
    for (struct frame *frame = thread->top; frame > thread->frames; frame--)
        for (uint32_t slot = 0; slot < process.slot_count; slot++)
            frame->readings[slot] += after[slot] - before[slot];
}

static void leave_out(struct thread *thread, uint64_t start) {
    if (thread->modes & MODE_COUNTERS)
        leave_out_counts(thread);
    uint64_t now = clock_ticks(), ticks = ticks_between(start, now);
    if (thread->modes & MODE_SAMPLE)
        sampler_edge(&thread->sampler, thread->top->path->id, now);
    for (struct node *node = thread->top->path; node; node = node->parent)
        node->since += ticks;
    thread->record->last_edge += ticks;
}

void slow_path_end(const struct slow_path *slow) {
    struct thread *thread = slow->thread;
    if (is_measuring(thread))
        leave_out(thread, slow->start);
    this_thread.on_slow_path = false;
    if (thread)
        thread_release(thread);
    signal_guard_end(&slow->guard);
    if (thread)
        thread_claim(thread);
}
