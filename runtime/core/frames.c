#include "core/frames.h"

#include "core/profile.h"
#include "core/slow_path.h"
#include "core/task.h"

uint64_t frame_push_any(struct thread *thread, uint32_t region, uintptr_t cfa, uintptr_t pc,
                        struct node *node, unsigned set) {
    /* A re-entry's counts are in its outermost call's already; only its span has use for them. */
    if (node && node->parent != thread->stack.top->path)
        set = FRAME_REENTRY | (set & COLLECT_TRACE ? set : set & ~COLLECT_COUNTERS);
    return frame_push(thread, region, cfa, pc, node, set);
}

void frame_pop_any(struct thread *thread, bool abandoned) {
    const unsigned set = thread->stack.top->collectors & (thread_collectors(thread) | FRAME_FLAGS);
    uint64_t now;
    unsigned full = frame_pop(thread, &now, abandoned, set);
    if (UNLIKELY(full))
        frame_make_room(thread, full, now, abandoned);
}

void frame_make_room(struct thread *thread, unsigned full, uint64_t now, bool abandoned) {
    const struct frame *frame = thread->stack.top + 1;
    const unsigned hopeful = collectors_have_room(&thread->states, full);
    collectors_lose_span(&thread->states, full & ~hopeful);
    if (!hopeful && !(full & COLLECT_STATISTICS))
        return;
    const struct edge edge = {.slot_count = thread->stack.slot_count,
                              .slots = thread->slots,
                              .span = frame_span(frame, now, abandoned)};
    struct slow_path slow;
    slow_path_begin(&slow, thread);
    if ((full & COLLECT_STATISTICS) &&
        !profile_add_octave(thread, frame->node, ticks_between(frame->start, now)))
        process_count_loss(LOSS_NO_MEMORY);
    collectors_lose_span(&thread->states,
                         hopeful & ~collectors_keep_span(&thread->states, hopeful, &edge));
    slow_path_end(&slow);
}

void frame_add_span(struct thread *thread, unsigned set, struct edge *edge) {
    const unsigned full = collectors_edge(&thread->states, set, set, edge, EDGE_SPAN);
    if (LIKELY(!full))
        return;
    unsigned kept = collectors_have_room(&thread->states, full);
    if (kept) {
        struct slow_path slow;
        slow_path_begin(&slow, thread);
        kept = collectors_keep_span(&thread->states, kept, edge);
        slow_path_end_claimed(&slow);
    }
    collectors_lose_span(&thread->states, full & ~kept);
}

void frame_close_resumed(struct thread *thread, unsigned set, struct edge *edge) {
    const struct perfregion_task *task = thread->stack.task;
    const struct frame *frame = thread->stack.top + 1, *base = task->base;
    const struct suspended_call *call = task_call(task, frame - base - 1);
    if ((set & (COLLECT_STATISTICS | FRAME_REENTRY)) == COLLECT_STATISTICS) {
        frame->node->record->suspended += call->suspended;
        frame->node->record->away += ticks_between(frame->start, base->start);
    }
    struct trace_event whole = edge->span;
    whole.flags |= task_span_flags(task, TRACE_SUSPENDED);
    edge->span.start = base->entered;
    edge->span.flags = task_span_flags(task, TRACE_PIECE);
    frame_add_span(thread, set, edge);
    for (uint32_t slot = 0; slot < edge->slot_count; slot++)
        edge->slots[slot] += call->counted[slot];
    edge->span = whole;
    frame_add_span(thread, set, edge);
}
