/* One event for each finished call, in a chunk that only this thread writes. */
#ifndef PERFREGION_TRACE_TRACER_H
#define PERFREGION_TRACE_TRACER_H

#include "arch/arch.h"
#include "storage/arena.h"

/* False if there is no chunk, or no room in it. */
static inline bool trace_append(struct chunk *chunk, struct trace_event event,
                                const uint64_t *slots, uint32_t slot_count) {
    if (__builtin_expect(!chunk, 0))
        return false;
    uint32_t used = atomic_load_explicit(&chunk->used, memory_order_relaxed);
    uint32_t end = used + (uint32_t)(sizeof event + slot_count * sizeof *slots);
    if (__builtin_expect(end > chunk->capacity, 0))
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

#endif
