/* One thread's count of a software or breakpoint event.
 *
 * A ring makes a reading nearly free but each event dearer; a system call does the opposite. A
 * tally changes to whichever suits its thread, and both give the same count. No edge may come for a
 * long time, so a ring stops by itself after TALLY_RING_LIMIT events, and a plain counter that runs
 * beside it takes over. With no perf event at all, getrusage stands in where it can. */
#ifndef PERFREGION_COLLECT_TALLY_H
#define PERFREGION_COLLECT_TALLY_H

#include "os/counting_ring.h"
#include "os/event.h"

enum { TALLY_RING_LIMIT = 4096, TALLY_REVIEW_EDGES = 1024 };

/* What the thread has done so far. Each of its perf events makes every switch dearer. */
struct thread_pace {
    uint64_t edges, switches;
};

struct tally_plan {
    const struct event *event;
    bool perf_allowed, usage_allowed;
};

struct tally {
    perf_page *ring; /* NULL while it is read by system call */
    uint64_t head;   /* the ring's, at the last reading */
    uint64_t value;
    uint64_t offset;                      /* of `value` from the kernel's count */
    uint64_t ring_start;                  /* the kernel's count when the ring began */
    uint64_t review_burden, review_edges; /* at the last review */
    struct tally_plan plan;
    struct perf_handle counter; /* open only while there is no ring */
    perf_page *counter_page;    /* keeps the counter alive, whatever the program closes */
    uint32_t bytes_per_event;
    int shortfall; /* the errno that left it without perf events, or 0 */
    bool must_reopen;
};

/* All but the inline functions and tally_update run behind a shield. */
void tally_start(struct tally *tally, struct tally_plan plan);
void tally_stop(struct tally *tally);
bool tally_is_lost(const struct tally *tally);

void tally_update(struct tally *tally);

/* Brings `value` up to date, unless the count is lost. May change errno. */
static inline void tally_read(struct tally *tally) {
    if (!tally->ring || tally->ring->data_head != tally->head)
        tally_update(tally);
}

/* How often a ring has cost the thread something, or would have. */
static inline uint64_t tally_burden(const struct tally *tally, struct thread_pace pace) {
    return tally->value + pace.switches;
}

/* After a reading. */
static inline bool tally_review_is_due(const struct tally *tally, struct thread_pace pace) {
    if (tally->must_reopen)
        return true;
    if (tally->ring)
        return tally_burden(tally, pace) - tally->review_burden >= TALLY_RING_LIMIT;
    return tally->plan.perf_allowed && pace.edges - tally->review_edges >= TALLY_REVIEW_EDGES;
}

void tally_review(struct tally *tally, struct thread_pace pace);

/* Leaves out whatever was counted since the last reading. Must follow a review. */
void tally_resume(struct tally *tally);

#endif
