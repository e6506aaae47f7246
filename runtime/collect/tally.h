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

enum { TALLY_RING_LIMIT = 4096 };

struct tally_plan {
    const struct event *event;
    bool perf_allowed, usage_allowed;
};

struct tally {
    perf_page *ring; /* NULL while it is read by system call */
    uint64_t head;   /* the ring's, at the last reading */
    uint64_t value;
    uint64_t offset;       /* of `value` from the kernel's count */
    uint64_t ring_start;   /* the kernel's count when the ring began */
    uint64_t review_value; /* `value` and the thread's edges at the last review */
    uint64_t review_edges;
    struct tally_plan plan;
    struct perf_handle counter; /* open only while there is no ring */
    perf_page *counter_page;    /* keeps the counter alive, whatever the program closes */
    uint32_t bytes_per_event;
    int shortfall; /* the errno that left it without perf events, or 0 */
    bool must_reopen;
};

/* All but tally_read and tally_review_is_due run behind a shield. */
void tally_start(struct tally *tally, struct tally_plan plan);
void tally_stop(struct tally *tally);

/* Brings `value` up to date, unless the count is lost. May change errno. */
void tally_read(struct tally *tally);
bool tally_is_lost(const struct tally *tally);

/* After a reading. `edges` is how many the thread has had. */
bool tally_review_is_due(const struct tally *tally, uint64_t edges);
void tally_review(struct tally *tally, uint64_t edges);

/* Leaves out whatever was counted since the last reading. Must follow a review. */
void tally_resume(struct tally *tally);

#endif
