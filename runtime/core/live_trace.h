/* The trace that a program starts and collects itself, through libperfregion-profile. */
#ifndef PERFREGION_CORE_LIVE_TRACE_H
#define PERFREGION_CORE_LIVE_TRACE_H

#include "core/thread.h"

/* As in struct entry_points. */
int live_trace_start(size_t buffer_bytes);
void live_trace_stop(void);
int live_trace_take(int file);

/* False if the buffer is full, so that a slow path is no use. */
bool live_trace_may_have_room(const struct thread *thread);

/* On a slow path: gives the thread a fresh chunk, if there is room. */
bool live_trace_renew(struct thread *thread);

void live_trace_count_loss(void);

/* Under the lock. */
void live_trace_stop_thread(struct thread *thread);

/* In a new child, which goes on tracing with an empty buffer. */
void live_trace_forget(void);

#endif
