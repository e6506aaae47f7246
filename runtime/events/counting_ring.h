/* A ring that nobody reads: its records all have one size, so its head is a count that costs no
 * system call. It needs no descriptor, and wrapping around loses nothing. */
#ifndef PERFREGION_EVENTS_COUNTING_RING_H
#define PERFREGION_EVENTS_COUNTING_RING_H

#include "events/perf_handle.h"

/* How far the head moves for an event, and for a switch out and back in. */
enum { RING_BYTES_PER_EVENT = 8, RING_BYTES_PER_SWITCH = 16 };

/* Both count for the calling thread, return NULL with errno on failure, and are released by
 * perf_unmap. Unless `limit` is 0, the kernel stops the ring after that many events. */
perf_page *event_ring_open(struct perf_event_attr attr, int limit);

/* Open to every user, unlike the context-switches event. */
perf_page *switch_ring_open(void);

/* An event that counts nothing, and that every user may open. */
struct perf_event_attr dummy_event_attributes(void);

/* A software counter's value from its page alone. Only its own thread can ask, behind a signal
 * guard. */
bool perf_page_recover_count(perf_page *page, uint64_t *count);

#endif
