#include "core/detour.h"

static bool is_measuring(const struct thread *thread) {
    return thread && (thread->modes & MODE_STATISTICS) && thread_depth(thread) > 0;
}

void detour_begin(struct detour *detour, struct thread *thread) {
    if (is_measuring(thread)) {
        detour->start = thread->modes & MODE_COUNTERS
                            ? counters_read_at_exit(&thread->counters, thread->detour_slots[0])
                            : clock_ticks();
        if (thread->modes & MODE_SAMPLE)
            sampler_edge(&thread->sampler, 0, detour->start);
    }
    detour->thread = thread;
    shield_raise(&detour->shield);
    this_thread.on_detour = true;
}

/* Moves each open region's first reading on by what the detour counted. */
static void leave_out_counts(struct thread *thread) {
    uint64_t *before = thread->detour_slots[0], *after = thread->detour_slots[1];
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

void detour_end(const struct detour *detour) {
    struct thread *thread = detour->thread;
    if (is_measuring(thread))
        leave_out(thread, detour->start);
    this_thread.on_detour = false;
    if (thread)
        thread_release(thread);
    shield_lower(&detour->shield);
    if (thread)
        thread_claim(thread);
}
