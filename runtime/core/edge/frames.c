#include "core/edge/frames.h"

#include "core/edge/pause.h"
#include "core/edge/slow_path.h"
#include "core/edge/slowest.h"
#include "core/edge/task_state.h"
#include "core/tree/profile.h"

enum { WANT_ROOM = COLLECT_SPANS | COLLECT_WITH_UPKEEP };

uint64_t frame_push_any(struct thread *thread, uint32_t region, uintptr_t cfa, uintptr_t pc,
                        struct node *node, unsigned set) {
    const bool has_node = set & COLLECT_STATISTICS;
    const bool is_reentry = has_node && statistics_is_reentry(thread->stack.top->path, node);
    if (is_reentry && task_is_chained_by(&thread->stack, node)) {
        thread->stack.task->is_chained = true;
        set |= FRAME_CHAINED;
    }
    return frame_push(thread, region, cfa, pc, node, is_reentry ? SET_OF_REENTRY(set) : set);
}

void frame_pop_any(struct thread *thread, bool abandoned) {
    struct frame *top = thread->stack.top;
    if ((top->collectors & FRAME_CHAINED) &&
        (top->collectors & thread_collectors(thread) & COLLECT_STATISTICS) &&
        (abandoned || tallies_have_open_call(thread->stack.task->tally, top->node->region)))
        top->collectors &= ~FRAME_CHAINED;
    const unsigned running = thread_collectors(thread);
    const unsigned set = (thread->stack.top->collectors & (running | FRAME_FLAGS) & ~IN_PAUSE) |
                         (running & IN_PAUSE);
    uint64_t now = 0;
    const unsigned pending = frame_pop(thread, &now, abandoned, set);
    if (UNLIKELY(pending))
        frame_finish_exit(thread, pending, now, abandoned);
    pause_end_if_outside(thread);
}

/* Until its end fails to come, it may be a call that only overlaps another, and has no true time.
 */
static bool set_apart(struct thread *thread, struct frame *frame) {
    struct node *node = frame->node;
    if (!node->cut_calls) {
        struct slow_path slow;
        slow_path_begin(&slow, thread);
        profile_add_cut_calls(thread, node);
        slow_path_end_claimed(&slow);
    }
    if (!node->cut_calls)
        return false;
    node->record->open_since = 0;
    node->cut_calls->record->outermost_calls++;
    frame->node = node->cut_calls;
    return true;
}

/* std::uncaught_exceptions, if the program has it. */
__attribute__((weak, visibility("default"))) int
uncaught_exceptions(void) __asm__("_ZSt19uncaught_exceptionsv");

/* A function that an exception leaves has ended by now, and no later than a destructor or handler
 * can tell. */
static bool is_unwinding(const struct thread *thread) {
    return thread->is_catching || (uncaught_exceptions && uncaught_exceptions() > 0);
}

void frame_cut(struct thread *thread, const struct frame *by) {
    struct frame *top = thread->stack.top;
    const bool abandoned = top->collectors & FRAME_HANDED_OVER
                               ? !by && !is_unwinding(thread)
                               : !(top->place.pc && is_unwinding(thread));
    if (abandoned && (top->collectors & thread_collectors(thread) & COLLECT_STATISTICS)) {
        struct node *node = top->node;
        const bool has_node = by && (by->collectors & COLLECT_STATISTICS);
        const bool is_timed = frame_is_timed_call(top, COLLECT_STATISTICS);
        statistics_note_cut(&thread->statistics, node,
                            (struct cut){top->token, has_node ? by->node->record : NULL,
                                         is_timed && !set_apart(thread, top)});
    }
    frame_pop_any(thread, abandoned);
}

static const char *tag_of(const struct frame *frame, unsigned pending) {
    return pending & FRAME_TAGGED ? frame->tag : NULL;
}

/* The calls below a task's base are not the task's. */
void frames_announce_tag(struct thread *thread) {
    const unsigned set = thread_collectors(thread) & COLLECT_TAGS;
    if (!set)
        return;
    const struct frame *frame = thread->stack.top;
    while (frame->token && !(frame->collectors & FRAME_TAGGED))
        frame--;
    collectors_retag(&thread->states, set, frame->token ? frame->tag : NULL);
}

/* What needs no new memory. */
static void account_for_exit(struct thread *thread, unsigned pending, uint64_t now) {
    const struct frame *frame = thread->stack.top + 1;
    const uint64_t duration = ticks_between(frame->start, now);
    const uint32_t tally = pending & FRAME_TALLIED ? frame->tally : 0;
    if (pending & CALL_IS_SLOW)
        slowest_add(thread, frame->node,
                    (struct slow_call){duration, frame->entered, thread->identity.tid},
                    tag_of(frame, pending), tally);
    else if (tally)
        tallies_close(tally);
    if (pending & FRAME_TAGGED) {
        block_cache_put(&thread->blocks, 0, frame->tag);
        frames_announce_tag(thread);
    }
}

COLD static void make_room_for_exit(struct thread *thread, unsigned pending, uint64_t now,
                                    bool abandoned) {
    const struct frame *frame = thread->stack.top + 1;
    const unsigned spans = pending & WANT_ROOM;
    const struct edge edge = {.slot_count = thread->stack.slot_count,
                              .slots = thread->slots,
                              .span = frame_span(frame, now, abandoned),
                              .tag = tag_of(frame, pending)};
    struct slow_path slow;
    slow_path_begin(&slow, thread);
    if (((pending & COLLECT_STATISTICS) &&
         !profile_add_octave(thread, frame->node, ticks_between(frame->start, now))) ||
        ((pending & CALL_IS_SLOW) && !slowest_make_room(thread, frame->node, edge.tag)))
        process_count_loss(LOSS_NO_MEMORY);
    collectors_lose_span(&thread->states,
                         spans & ~collectors_keep_span(&thread->states, spans, &edge));
    account_for_exit(thread, pending, now);
    slow_path_end(&slow);
}

void frame_finish_exit(struct thread *thread, unsigned pending, uint64_t now, bool abandoned) {
    const struct frame *frame = thread->stack.top + 1;
    if (pending & WANT_ROOM) {
        const unsigned hopeless =
            pending & WANT_ROOM & ~collectors_have_room(&thread->states, pending);
        collectors_lose_span(&thread->states, hopeless);
        pending &= ~hopeless;
    }
    if ((pending & (WANT_ROOM | COLLECT_STATISTICS)) ||
        ((pending & CALL_IS_SLOW) && !slowest_has_room(frame->node, tag_of(frame, pending))))
        make_room_for_exit(thread, pending, now, abandoned);
    else
        account_for_exit(thread, pending, now);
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
    const uint64_t stood_in = set & FRAME_TALLIED ? tally_at(frame->tally)->stood_in : 0;
    if ((set & COLLECT_STATISTICS) && frame_has_own_time(set))
        frame->node->record->suspended += ticks_between(stood_in, call->suspended);
    if ((set & (COLLECT_STATISTICS | FRAME_REENTRY)) == COLLECT_STATISTICS)
        frame->node->record->away += ticks_between(frame->start, base->start);
    struct trace_event whole = edge->span;
    whole.flags |= task_span_flags(task, TRACE_SUSPENDED);
    edge->span.start = base->entered;
    edge->span.flags = task_span_flags(task, TRACE_PIECE);
    frame_add_span(thread, set, edge);
    for (uint32_t slot = 0; slot < edge->slot_count; slot++)
        edge->slots[slot] += call->counted[slot];
    if (set & FRAME_TALLIED)
        tallies_collect(frame, edge->slots, edge->slot_count);
    edge->span = whole;
    frame_add_span(thread, set, edge);
}
