/* The two steps that every kind of edge has: reading clock and counters, and saying where the
 * thread is from then on. */
#ifndef PERFREGION_CORE_CLOCKING_H
#define PERFREGION_CORE_CLOCKING_H

#include "base/clock.h"
#include "core/thread.h"

/* `phase` is EDGE_AT_ENTRY or EDGE_AT_EXIT. Fills in the edge's ticks and slots. */
SPECIALISED void edge_read(struct thread *thread, unsigned set, struct edge *edge,
                           enum edge_phase phase) {
    edge->slot_count = set & COLLECT_SLOTS ? thread->stack.slot_count : 0;
    edge->uses_kernel_clock = set & USES_KERNEL_CLOCK;
    collectors_edge(&thread->states, set, set, edge, phase);
    if (!edge->has_ticks && (set & COLLECT_TIMED))
        edge->ticks = edge_clock(edge);
}

SPECIALISED void edge_move(struct thread *thread, unsigned set, struct edge *edge, uint32_t node) {
    edge->node = node;
    collectors_edge(&thread->states, set, set, edge, EDGE_MOVED);
}

#endif
