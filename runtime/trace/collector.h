/* The tracer: one event for each span, in a chunk that only this thread writes. It is two
 * collectors, which can run side by side and differ only in where their chunks come from: the
 * profile's storage, or the buffer of perfregion_trace_start. */
#ifndef PERFREGION_TRACE_COLLECTOR_H
#define PERFREGION_TRACE_COLLECTOR_H

#include "arch/arch.h"
#include "collector/collector.h"
#include "storage/arena.h"

struct thread_tracer {
    struct chunk *chunk;
    struct thread_record *record;
};

extern HIDDEN const struct collector trace_collector, self_trace_collector;

/* False if there is no chunk, or no room in it. */
SPECIALISED bool tracer_append(struct thread_tracer *tracer, struct trace_event event,
                               const uint64_t *slots, uint32_t slot_count) {
    struct chunk *chunk = tracer->chunk;
    if (UNLIKELY(!chunk))
        return false;
    uint32_t used = atomic_load_explicit(&chunk->used, memory_order_relaxed);
    uint32_t end = used + (uint32_t)(sizeof event + slot_count * sizeof *slots);
    if (UNLIKELY(end > chunk->capacity))
        return false;
    struct trace_event *stored = (struct trace_event *)(chunk->data + used);
    /* The launcher's CPU read these lines last; asking early hides the wait to get them back. */
    arch_prefetch_for_writing((char *)stored + 512);
    *stored = event;
    /* volatile keeps the compiler from calling memcpy for a few words. */
    for (uint32_t slot = 0; slot < slot_count; slot++)
        ((volatile uint64_t *)(stored + 1))[slot] = slots[slot];
    atomic_store_explicit(&chunk->used, end, memory_order_release);
    return true;
}

SPECIALISED bool trace_edge(struct thread_tracer *tracer, struct edge *edge,
                            enum edge_phase phase) {
    return phase != EDGE_SPAN || tracer_append(tracer, edge->span, edge->slots, edge->slot_count);
}

SPECIALISED bool self_trace_edge(struct thread_tracer *tracer, struct edge *edge,
                                 enum edge_phase phase) {
    return phase != EDGE_SPAN || tracer_append(tracer, edge->span, NULL, 0);
}

#endif
