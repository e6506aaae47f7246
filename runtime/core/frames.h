/* Opening and closing one frame of a claimed thread. Collectors run in the order gate, counters,
 * clock on the way in, and the reverse on the way out. Called with constant `modes`, these
 * functions leave only the code of those collectors. */
#ifndef PERFREGION_CORE_FRAMES_H
#define PERFREGION_CORE_FRAMES_H

#include "core/jumps.h"
#include "trace/tracer.h"

#define SPECIALISED static inline __attribute__((always_inline))

/* What closing a call could not do without more memory. */
enum chore { CHORE_OCTAVE = 1, CHORE_TRACE = 2, CHORE_LIVE_TRACE = 4 };

/* Does them for the frame that has just closed. */
__attribute__((cold)) void frame_do_chores(struct thread *thread, unsigned chores, uint64_t now,
                                           bool abandoned);

/* For any modes. frame_push_any releases the thread. */
uint64_t frame_push_any(struct thread *thread, uint32_t region, uintptr_t cfa, uintptr_t pc,
                        struct node *node, unsigned modes);
void frame_pop_any(struct thread *thread, bool abandoned);

SPECIALISED uint64_t frame_clock(unsigned modes) {
    return modes & MODE_KERNEL_CLOCK ? clock_ns() : arch_ticks();
}

static inline struct trace_event frame_event(const struct frame *frame, uint64_t now,
                                             bool abandoned) {
    return (struct trace_event){frame->start, now, frame->region, abandoned ? TRACE_ABANDONED : 0};
}

SPECIALISED uint64_t frame_open_call(struct thread *thread, struct frame *frame, struct node *node,
                                     unsigned modes) {
    struct node_record *record = node->record;
    frame->node = node;
    frame->path = modes & MODE_REENTRY ? frame[-1].path : node;
    frame->resumes = thread->statistics.running;
    record->calls++;
    record->outermost_calls += !(modes & MODE_REENTRY);
    uint64_t now = modes & MODE_COUNTERS
                       ? counters_read_at_entry(&thread->counters, frame->readings)
                       : frame_clock(modes);
    if (!(modes & MODE_REENTRY))
        node->since = record->open_since = now;
    statistics_switch(&thread->statistics, record, now);
    if (modes & MODE_SAMPLE)
        sampler_edge(&thread->sampler, frame->path->id, now);
    return now;
}

/* The frame counts only once it is whole, since a signal handler can jump out at any point. */
SPECIALISED uint64_t frame_push(struct thread *thread, uint32_t region, uintptr_t cfa, uintptr_t pc,
                                struct node *node, unsigned modes) {
    struct frame *parent = thread->top, *frame = parent + 1;
    uint64_t token = frame->token = ++thread->last_token, now = 0;
    frame->modes = modes;
    jumps_note_origin(frame, cfa, pc);
    if ((modes & MODE_GATE) && parent == thread->frames)
        gate_enter(&thread->gate);
    if (modes & MODE_STATISTICS)
        now = frame_open_call(thread, frame, node, modes);
    else
        frame->path = parent->path;
    if (modes & (MODE_TRACE | MODE_LIVE_TRACE)) {
        frame->region = region;
        frame->start = modes & MODE_STATISTICS ? now : frame_clock(modes);
    }
    atomic_signal_fence(memory_order_seq_cst);
    thread->top = frame;
    thread_release(thread);
    return token;
}

SPECIALISED unsigned frame_close_call(struct thread *thread, const struct frame *frame,
                                      uint64_t now, bool abandoned, unsigned modes) {
    struct node *node = frame->node;
    struct node_record *record = node->record;
    const uint32_t slot_count = modes & MODE_COUNTERS ? process.slot_count : 0;
    unsigned chores = 0;
    if (modes & MODE_SAMPLE)
        sampler_edge(&thread->sampler, frame[-1].path->id, now);
    statistics_switch(&thread->statistics, frame->resumes, now);
    for (uint32_t slot = 0; slot < slot_count; slot++) {
        uint64_t counted = thread->slots[slot] -= frame->readings[slot];
        node_slots(record)[slot] += modes & MODE_REENTRY ? 0 : counted;
    }
    if (!(modes & MODE_REENTRY) && UNLIKELY(!statistics_close_outermost(node, now)))
        chores |= CHORE_OCTAVE;
    record->returns += !abandoned;
    if ((modes & MODE_TRACE) &&
        !trace_append(thread->trace, frame_event(frame, now, abandoned), thread->slots, slot_count))
        chores |= CHORE_TRACE;
    return chores;
}

/* Returns the chores that are left, and the time in `now`. */
SPECIALISED unsigned frame_pop(struct thread *thread, uint64_t *now, bool abandoned,
                               unsigned modes) {
    struct frame *frame = thread->top;
    if (modes & MODE_COUNTERS)
        *now = counters_read_at_exit(&thread->counters, thread->slots);
    else
        *now = modes & (MODE_STATISTICS | MODE_LIVE_TRACE) ? frame_clock(modes) : 0;
    thread->top = frame - 1;
    atomic_signal_fence(memory_order_seq_cst);

    unsigned chores =
        modes & MODE_STATISTICS ? frame_close_call(thread, frame, *now, abandoned, modes) : 0;
    if ((modes & MODE_LIVE_TRACE) && (thread_modes(thread) & MODE_LIVE_TRACE) &&
        !trace_append(thread->live_trace, frame_event(frame, *now, abandoned), NULL, 0))
        chores |= CHORE_LIVE_TRACE;
    if ((modes & MODE_GATE) && frame - 1 == thread->frames)
        gate_leave(&thread->gate);
    return chores;
}

#endif
