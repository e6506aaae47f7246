/* Samples of each thread's stack, labelled with the node it was in. All but sampler_edge run behind
 * a signal guard, perhaps in a signal handler or in the program's malloc. */
#ifndef PERFREGION_SAMPLING_SAMPLER_H
#define PERFREGION_SAMPLING_SAMPLER_H

#include "sampling/edge_log.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct sampler_setup {
    int frequency;
    const char *directory; /* absolute, and exists */
    uint64_t process_nonce;
    /* Sends to the launcher of `perfregion run`; NULL if there is none. See format/messages.h. */
    bool (*tell_launcher)(const void *message, size_t size, const int *fds, size_t fd_count);
};

/* Starts zeroed. */
struct thread_sampler {
    struct edge_log *log; /* NULL if the thread is not sampled */
    uint64_t last_edge, shortest_stay;
};

/* Once at load, outside any signal handler, if sampling is asked for. */
void sampler_init(bool has_launcher);

/* At the first region of each process, forked ones too. */
void sampler_start_process(const struct sampler_setup *setup);
void sampler_finish_process(void);

/* On the thread itself. `index` is that of its thread_record. */
void sampler_start_thread(struct thread_sampler *sampler, uint32_t index);
void sampler_stop_thread(struct thread_sampler *sampler);

/* In a new child, for each of the parent's threads and then once: let go without disturbing it. */
void sampler_forget_thread(struct thread_sampler *sampler);
void sampler_forget_process(void);

/* From `ticks` on, this thread's samples belong to `node`; with 0 they are dropped. */
static inline void sampler_edge(struct thread_sampler *sampler, uint32_t node, uint64_t ticks) {
    struct edge_log *log = sampler->log;
    if (!log)
        return;
    if (ticks - sampler->last_edge >= sampler->shortest_stay) {
        uint64_t count = atomic_load_explicit(&log->count, memory_order_relaxed);
        uint32_t left = atomic_load_explicit(&log->node, memory_order_relaxed);
        atomic_store_explicit(&log->entries[count % EDGE_LOG_ENTRIES], edge_entry(ticks, left),
                              memory_order_release);
        atomic_store_explicit(&log->count, count + 1, memory_order_release);
    }
    sampler->last_edge = ticks;
    atomic_store_explicit(&log->node, node, memory_order_release);
}

#endif
