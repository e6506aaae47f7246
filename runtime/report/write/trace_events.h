/* The calls of one process as Chrome's "complete" events. There can be hundreds of millions, so
 * all that they share is formatted once, and printf is kept out of the loop. */
#ifndef PERFREGION_REPORT_WRITE_TRACE_EVENTS_H
#define PERFREGION_REPORT_WRITE_TRACE_EVENTS_H

#include "report/write/formats.h"

/* Where a process goes in the timeline. */
struct trace_place {
    uint64_t pid;
    uint64_t first_clock_ns; /* the time of the instant in its `clock` */
};

/* Linux gives out no id this high. */
enum { TRACE_ID_RANGE = 1 << 22 };

/* A thread whose id is lost gets one that no other has. */
static inline uint64_t trace_tid(const struct profile_thread *thread) {
    return thread->tid ? (uint64_t)thread->tid : TRACE_ID_RANGE + (uint64_t)thread->index;
}

/* Each event starts with a comma. False once it has filled in the request's error. */
bool write_trace_events(const struct report_request *request, const struct profile_process *process,
                        struct trace_place place);

#endif
