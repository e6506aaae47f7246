/* Opening and closing one frame of a claimed thread. Called with a constant set of collectors,
 * these functions leave only the code of those. */
#ifndef PERFREGION_CORE_FRAMES_H
#define PERFREGION_CORE_FRAMES_H

#include "core/clocking.h"

/* For any set. frame_push_any releases the thread. */
uint64_t frame_push_any(struct thread *thread, uint32_t region, uintptr_t cfa, uintptr_t pc,
                        struct node *node, unsigned set);
void frame_pop_any(struct thread *thread, bool abandoned);

/* Finds room for what the collectors in `full` could not keep of the call that has just closed. */
COLD void frame_make_room(struct thread *thread, unsigned full, uint64_t now, bool abandoned);

/* Gives the collectors in `set` a span that is not a call's, whatever room that takes. */
void frame_add_span(struct thread *thread, unsigned set, struct edge *edge);

/* For the call that is closing, if it was suspended before: accounts for that, and gives the
 * collectors its last piece and its whole span. */
void frame_close_resumed(struct thread *thread, unsigned set, struct edge *edge);

/* The node whose self time runs while this frame is on top. */
static inline struct node *frame_running_node(const struct frame *frame) {
    return frame->collectors & COLLECT_STATISTICS ? frame->node : frame->path;
}

static inline struct trace_event frame_span(const struct frame *frame, uint64_t now,
                                            bool abandoned) {
    return (struct trace_event){frame->entered, now, frame->region,
                                abandoned ? TRACE_ABANDONED : 0};
}

SPECIALISED void frame_count_call(struct thread *thread, struct frame *frame, struct node *node,
                                  unsigned set) {
    frame->node = node;
    frame->path = set & FRAME_REENTRY ? frame[-1].path : node;
    frame->resumes = thread->statistics.running;
    node->record->calls++;
    node->record->outermost_calls += !(set & FRAME_REENTRY);
}

/* The frame counts only once it is whole, since a signal handler can jump out at any point. */
SPECIALISED uint64_t frame_push(struct thread *thread, uint32_t region, uintptr_t cfa, uintptr_t pc,
                                struct node *node, unsigned set) {
    struct frame *parent = thread->stack.top, *frame = parent + 1;
    const uint64_t token = frame->token = ++thread->stack.last_token;
    struct edge edge = {.is_call = true, .slots = frame->readings};
    frame->collectors = set;
    frame_note_place(frame, cfa, pc);
    collectors_edge(&thread->states, set, parent->collectors, &edge, EDGE_BEFORE_ENTRY);
    if (set & COLLECT_STATISTICS)
        frame_count_call(thread, frame, node, set);
    else
        frame->path = parent->path;
    edge_read(thread, set, &edge, EDGE_AT_ENTRY);
    if (set & COLLECT_STATISTICS) {
        struct node_record *record = node->record;
        if (!(set & FRAME_REENTRY))
            frame->start = record->open_since = edge.ticks;
        statistics_switch(&thread->statistics, record, edge.ticks);
        edge_move(thread, set, &edge, frame->path->id);
    }
    if (set & COLLECT_SPANS) {
        frame->region = region;
        frame->entered = edge.ticks;
    }
    atomic_signal_fence(memory_order_seq_cst);
    thread->stack.top = frame;
    thread_release(thread);
    return token;
}

/* Turns the edge's readings into what the call counted. False if its histogram has no room. */
SPECIALISED bool frame_close_call(struct thread *thread, const struct frame *frame,
                                  struct edge *edge, bool abandoned, unsigned set) {
    struct node *node = frame->node;
    struct node_record *record = node->record;
    edge_move(thread, set, edge, frame[-1].path->id);
    statistics_switch(&thread->statistics, frame->resumes, edge->ticks);
    for (uint32_t slot = 0; slot < edge->slot_count; slot++) {
        uint64_t counted = edge->slots[slot] -= frame->readings[slot];
        node_slots(record)[slot] += set & FRAME_REENTRY ? 0 : counted;
    }
    bool has_room = true;
    if (!(set & FRAME_REENTRY)) {
        record->nested_calls += thread->stack.last_token - frame->token;
        has_room = statistics_close_outermost(node, ticks_between(frame->start, edge->ticks));
    }
    record->returns += !abandoned;
    return has_room;
}

/* Returns the collectors that lacked room, and the time in `now`. */
SPECIALISED unsigned frame_pop(struct thread *thread, uint64_t *now, bool abandoned, unsigned set) {
    struct frame *frame = thread->stack.top;
    struct edge edge = {.is_call = true, .slots = thread->slots};
    edge_read(thread, set, &edge, EDGE_AT_EXIT);
    *now = edge.ticks;
    thread->stack.top = frame - 1;
    atomic_signal_fence(memory_order_seq_cst);

    unsigned full = 0;
    if ((set & COLLECT_STATISTICS) &&
        UNLIKELY(!frame_close_call(thread, frame, &edge, abandoned, set)))
        full = COLLECT_STATISTICS;
    edge.span = frame_span(frame, edge.ticks, abandoned);
    if (set & FRAME_RESUMED) {
        struct edge whole = edge;
        frame_close_resumed(thread, set, &whole);
    } else {
        full |= collectors_edge(&thread->states, set, set, &edge, EDGE_SPAN);
    }
    collectors_edge(&thread->states, set, frame[-1].collectors, &edge, EDGE_AFTER_EXIT);
    return full;
}

#endif
