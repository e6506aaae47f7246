/* Opening and closing one frame of a claimed thread. Called with a constant set of collectors,
 * these functions leave only the code of those. */
#ifndef PERFREGION_CORE_EDGE_FRAMES_H
#define PERFREGION_CORE_EDGE_FRAMES_H

#include "core/edge/clocking.h"
#include "core/edge/tallies.h"

/* For any set. frame_push_any releases the thread. */
uint64_t frame_push_any(struct thread *thread, uint32_t region, uintptr_t cfa, uintptr_t pc,
                        struct node *node, unsigned set);
void frame_pop_any(struct thread *thread, bool abandoned);

/* Abandons the call on top, unless an exception has ended it, or it was handed over and ends with
 * `by`. That is the call whose end does so, or NULL. */
void frame_cut(struct thread *thread, const struct frame *by);

/* Does what frame_pop left `pending` for the call that has just closed. */
void frame_finish_exit(struct thread *thread, unsigned pending, uint64_t now, bool abandoned);

/* After a tag was set, or a tagged call has come or gone. */
void frames_announce_tag(struct thread *thread);

/* Gives the collectors in `set` a span that is not a call's, whatever room that takes. */
void frame_add_span(struct thread *thread, unsigned set, struct edge *edge);

/* The end of a call does this too, but a thread can go on for long with none. */
SPECIALISED void frames_keep_up(struct thread *thread, unsigned set) {
    struct edge no_span = {0};
    set &= COLLECT_WITH_UPKEEP;
    if (UNLIKELY(collectors_edge(&thread->states, set, set, &no_span, EDGE_SPAN)))
        frame_add_span(thread, set, &(struct edge){0});
}

/* For the call that is closing, if it was suspended before: accounts for that, and gives the
 * collectors its last piece and its whole span. */
void frame_close_resumed(struct thread *thread, unsigned set, struct edge *edge);

static inline struct trace_event frame_span(const struct frame *frame, uint64_t now,
                                            bool abandoned) {
    return (struct trace_event){frame->entered, now, frame->region,
                                abandoned ? TRACE_ABANDONED : 0};
}

SPECIALISED struct node_record *frame_count_call(struct thread *thread, struct frame *frame,
                                                 struct node *node, unsigned set) {
    frame->path = node;
    frame->node = node = set & FRAME_REENTRY ? node->main : node;
    frame->resumes = thread->statistics.running;
    node->record->calls++;
    node->record->outermost_calls += !(set & FRAME_REENTRY);
    return node->record;
}

/* A re-entry's counts are in its outermost call's already; only its span has use for them, unless
 * it may turn out to be a call of its own. */
#define SET_OF_REENTRY(set)                                                                        \
    (FRAME_REENTRY |                                                                               \
     ((set) & ((COLLECT_SPANS & COLLECT_PROFILE) | FRAME_CHAINED) ? (set)                          \
                                                                  : (set) & ~COLLECT_SLOTS))

/* Every push is these two halves, round filling in the frames above the top: one for a call, or a
 * task's base and calls. `seen_by` is the collectors of the uppermost. */
SPECIALISED void frames_begin_push(struct thread *thread, struct edge *edge, unsigned seen_by,
                                   unsigned set) {
    collectors_edge(&thread->states, seen_by, thread->stack.top->collectors, edge,
                    EDGE_BEFORE_ENTRY);
    edge_read(thread, set, edge, EDGE_AT_ENTRY);
}

/* The frames count only once they are whole, since a signal handler can jump out at any point. */
SPECIALISED void frames_end_push(struct thread *thread, struct edge *edge, struct frame *top,
                                 struct node_record *running, unsigned set) {
    if (set & COLLECT_STATISTICS) {
        statistics_switch(&thread->statistics, running, edge->ticks);
        edge_move(thread, set, edge, top->path->id);
    }
    atomic_signal_fence(memory_order_seq_cst);
    thread->stack.top = top;
}

/* Every pop, once the edge has been read: `lowest` goes, with all above it. They can still be read.
 */
SPECIALISED void frames_pop(struct thread *thread, struct edge *edge, struct frame *lowest,
                            struct node_record *running, unsigned set) {
    thread->stack.top = lowest - 1;
    atomic_signal_fence(memory_order_seq_cst);
    if (set & COLLECT_STATISTICS) {
        edge_move(thread, set, edge, lowest[-1].path->id);
        statistics_switch(&thread->statistics, running, edge->ticks);
    }
}

SPECIALISED uint64_t frame_push(struct thread *thread, uint32_t region, uintptr_t cfa, uintptr_t pc,
                                struct node *node, unsigned set) {
    struct frame *parent = thread->stack.top, *frame = parent + 1;
    const uint64_t token = frame->token = ++thread->stack.last_token;
    struct edge edge = {.is_call = true, .slots = frame->readings};
    struct node_record *record = NULL;
    frame->collectors = set;
    frame_note_place(frame, cfa, pc);
    if (set & COLLECT_STATISTICS)
        record = frame_count_call(thread, frame, node, set);
    else
        frame->path = parent->path;
    frames_begin_push(thread, &edge, set, set);
    if (set & COLLECT_STATISTICS) {
        frame->start = edge.ticks;
        if (!(set & FRAME_REENTRY))
            record->open_since = edge.ticks;
    }
    if (set & COLLECT_SPANS)
        frame->region = region;
    if (set & COLLECT_TIMED)
        frame->entered = edge.ticks;
    frames_end_push(thread, &edge, frame, record, set);
    thread_release(thread);
    return token;
}

static inline bool frame_has_own_time(unsigned set) {
    return !(set & FRAME_REENTRY) || (set & FRAME_CHAINED);
}

/* Its counts, and the thread's time on its path, come to the node with its task's turns. */
static inline void frame_count_chained_call(struct node_record *record, uint64_t duration) {
    record->outermost_calls++;
    record->away += duration;
}

/* Turns the edge's readings into what the call counted. Returns what is pending. */
SPECIALISED unsigned frame_close_call(struct thread *thread, const struct frame *frame,
                                      struct edge *edge, bool abandoned, unsigned set) {
    struct node *node = frame->node;
    struct node_record *record = node->record;
    for (uint32_t slot = 0; slot < edge->slot_count; slot++) {
        uint64_t counted = edge->slots[slot] -= frame->readings[slot];
        node_slots(record)[slot] += set & FRAME_REENTRY ? 0 : counted;
    }
    unsigned pending = 0;
    if (frame_has_own_time(set)) {
        const uint64_t duration = ticks_between(frame->start, edge->ticks);
        if (set & FRAME_CHAINED)
            frame_count_chained_call(record, duration);
        record->nested_calls += thread->stack.last_token - frame->token;
        statistics_close_outermost(record, duration);
        if (UNLIKELY(!statistics_count_duration(node, duration)))
            pending = COLLECT_STATISTICS;
        if (UNLIKELY(duration >= node->slow_from))
            pending |= CALL_IS_SLOW;
    }
    record->returns += !abandoned;
    return pending;
}

/* Returns what is pending: the collectors that lacked room, CALL_IS_SLOW, FRAME_TAGGED
 * and FRAME_TALLIED. The time goes in `now`. */
SPECIALISED unsigned frame_pop(struct thread *thread, uint64_t *now, bool abandoned, unsigned set) {
    struct frame *frame = thread->stack.top;
    struct edge edge = {.is_call = true, .slots = thread->slots};
    edge_read(thread, set, &edge, EDGE_AT_EXIT);
    *now = edge.ticks;
    frames_pop(thread, &edge, frame, frame->resumes, set);

    unsigned pending = set & (FRAME_TAGGED | FRAME_TALLIED);
    if (set & COLLECT_STATISTICS)
        pending |= frame_close_call(thread, frame, &edge, abandoned, set);
    edge.tag = set & FRAME_TAGGED ? frame->tag : NULL;
    edge.span = frame_span(frame, edge.ticks, abandoned);
    if (set & FRAME_RESUMED) {
        struct edge whole = edge;
        frame_close_resumed(thread, set, &whole);
    } else {
        if (set & FRAME_TALLIED)
            tallies_collect(frame, edge.slots, edge.slot_count);
        pending |= collectors_edge(&thread->states, set, set, &edge, EDGE_SPAN);
    }
    collectors_edge(&thread->states, set, frame[-1].collectors, &edge, EDGE_AFTER_EXIT);
    return pending;
}

#endif
