#include "core/slow_path.h"

#include "core/clocking.h"

void slow_path_begin(struct slow_path *slow, struct thread *thread) {
    *slow = (struct slow_path){.thread = thread};
    if (thread && stack_depth(&thread->stack) > 0)
        slow->collectors = thread_collectors(thread) & (COLLECT_PROFILE | USES_KERNEL_CLOCK);
    if (thread && (slow->collectors & COLLECT_STATISTICS)) {
        struct edge edge = {.slots = thread->slow_path_slots[0]};
        edge_read(thread, slow->collectors, &edge, EDGE_AT_EXIT);
        edge_move(thread, slow->collectors, &edge, 0);
        slow->start = edge.ticks;
    }
    signal_guard_begin(&slow->guard);
    this_thread.on_slow_path = true;
}

/* Moves each open region's start and first readings on by what the slow path took. */
static void leave_out(struct thread *thread, unsigned collectors, uint64_t start) {
    struct region_stack *stack = &thread->stack;
    const uint64_t *before = thread->slow_path_slots[0], *after = thread->slow_path_slots[1];
    struct edge edge = {.slots = thread->slow_path_slots[1]};
    edge_read(thread, collectors, &edge, EDGE_AT_ENTRY);
    edge_move(thread, collectors, &edge, stack->top->path->id);
    const uint64_t ticks = ticks_between(start, edge.ticks);
    for (struct frame *frame = stack->top; frame > stack->frames; frame--) {
        frame->start += ticks;
        for (uint32_t slot = 0; slot < stack->slot_count; slot++)
            frame->readings[slot] += after[slot] - before[slot];
    }
    thread->statistics.running->self -= ticks;
    thread->statistics.thread->last_edge = edge.ticks;
}

static void resume_collectors(const struct slow_path *slow) {
    struct thread *thread = slow->thread;
    if (thread && (slow->collectors & thread_collectors(thread) & COLLECT_STATISTICS))
        leave_out(thread, slow->collectors, slow->start);
    this_thread.on_slow_path = false;
}

void slow_path_end_claimed(const struct slow_path *slow) {
    resume_collectors(slow);
    signal_guard_end(&slow->guard);
}

void slow_path_end(const struct slow_path *slow) {
    struct thread *thread = slow->thread;
    resume_collectors(slow);
    if (thread)
        thread_release(thread);
    signal_guard_end(&slow->guard);
    if (thread)
        thread_claim(thread);
}
