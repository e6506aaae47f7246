/* How a sample finds its region. The sampled thread logs when it left each node, in memory that it
 * shares with whoever drains its ring, who looks each sample's time up in the log.
 *
 * The thread could watch the ring's head instead, but then two processes would map one ring, and
 * recent kernels never give back the locked memory that they charge for a second mapping. */
#ifndef PERFREGION_COLLECTORS_SAMPLING_EDGE_LOG_H
#define PERFREGION_COLLECTORS_SAMPLING_EDGE_LOG_H

#include "events/schedule.h"
#include "format/records.h"
#include "storage/messages.h"

#include <stdatomic.h>
#include <stdbool.h>

enum {
    EDGE_LOG_ENTRIES = 32768,
    EDGE_NODE_BITS = 20,
    /* Taking a sample lasts longer than this, so a shorter stay in a node has none and needs no
     * entry. That bounds how fast the log fills. */
    EDGE_SHORTEST_STAY_NS = 500
};

enum edge_log_state { EDGE_LOG_WAITING, EDGE_LOG_SAMPLED, EDGE_LOG_REFUSED };

struct edge_log {
    _Atomic uint32_t node;             /* where the thread is now; 0 outside regions */
    _Atomic uint64_t count;            /* of entries ever written */
    _Atomic uint32_t state;            /* the drainer's answer, and a futex */
    _Atomic bool finished;             /* the thread has ended */
    _Atomic bool went_on;              /* it could not wait for the answer */
    _Atomic uint64_t shortest_stay;    /* in ticks; part of the answer */
    _Atomic char tag[FORMAT_TAG_SIZE]; /* of its innermost tagged call; empty while it changes */
    struct wait_counts waits_at_end;   /* with no launcher; written before `finished` */
    _Atomic uint64_t entries[EDGE_LOG_ENTRIES];
};

/* The high bits of the time are dropped: only recent times are ever compared. */
static inline uint64_t edge_entry(uint64_t left_at, uint32_t node) {
    return left_at << EDGE_NODE_BITS | node;
}

static inline uint32_t edge_node(uint64_t entry) {
    return (uint32_t)entry & ((1u << EDGE_NODE_BITS) - 1);
}

static inline bool edge_is_before(uint64_t entry, uint64_t ticks) {
    return (int64_t)(entry - edge_entry(ticks, 0)) < 0;
}

/* Asks for a thread to be sampled. As a message, it brings the descriptor of the thread's log,
 * unless the thread could not make one. */
struct sampling_request {
    struct message_header header;
    int32_t tid, frequency;
    uint32_t thread;   /* the index of its thread_record */
    int32_t log_errno; /* why there is no log */
    uint64_t stack_top;
    uint64_t cpu_ns;        /* the thread's so far */
    uint64_t pid_namespace; /* its inode, or 0 if unknown */
    uint64_t keeps_all;     /* samples in no region too, which may be in one that is switched off */
};

#endif
