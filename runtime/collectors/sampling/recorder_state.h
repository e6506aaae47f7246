/* What the files of a recorder share. */
#ifndef PERFREGION_COLLECTORS_SAMPLING_RECORDER_STATE_H
#define PERFREGION_COLLECTORS_SAMPLING_RECORDER_STATE_H

#include "base/clock.h"
#include "collectors/sampling/edge_log.h"
#include "collectors/sampling/mappings.h"
#include "collectors/sampling/relay.h"
#include "collectors/sampling/rings.h"
#include "collectors/sampling/thread_timers.h"

enum { THREAD_BUCKETS = 1024 };

/* A thread whose samples are kept if they fall in its regions. */
struct recorded_thread {
    struct recorded_thread *next, *next_in_bucket;
    pid_t pid, tid;
    struct sample_label label;
    bool user_only, keeps_all;
    uint64_t stack_top;
    uint64_t began_at;
    uint64_t ended_at; /* when it went, or ran another program; or 0 */

    struct edge_log *log;
    uint64_t next_edge;      /* no sample still to come is before this entry */
    uint64_t edges_at_start; /* the log's count when this drain began */
    bool finished;           /* and whether it had ended */

    struct recorded_ring *own_ring, *first_ring; /* or NULL */
    size_t own_bytes;                            /* of the recorder's */
    struct rounding rounding;
    uint64_t samples;
    uint64_t samples_at_look; /* the launcher's last, for preemptions */
    struct wait_counts waits_at_look;
    void *watched; /* the watcher's */

    struct thread_timers timers;
    struct sample_timer room_for_timers[]; /* one for each CPU */
};

struct cpu_switch {
    uint64_t time;
    enum { SWITCHED_IN, PREEMPTED, WENT_TO_SLEEP } kind;
    uint32_t node;
};

/* Follows threads while they are off the CPU. Switches come in no particular order. */
struct thread_watcher {
    void (*sampled)(struct recorded_thread *thread, const struct raw_sample_record *sample);
    void (*switched)(struct recorded_thread *thread, struct cpu_switch event);
    void (*ended)(struct recorded_thread *thread);
};

struct recorder {
    struct record_sink sink;
    const struct thread_watcher *watcher; /* may be NULL */
    pid_t only_pid;                       /* the caller's own; 0 in the launcher */
    struct recorded_ring *rings;
    struct recorded_thread *threads, *buckets[THREAD_BUCKETS];
    struct cpu_rings *cpu_rings;
    struct relay relay;
    atomic_size_t thread_count, own_bytes, first_rings;
    atomic_bool user_only; /* known once a ring samples */
    uint64_t first_rate;   /* never changes, so a new thread reads it with no lock */
    struct clock_pair oldest_clock, recent_clock, now;
    uint64_t rate;
    uint64_t drained_ns;                /* all that happened before has been drained */
    uint64_t losses[SAMPLE_LOSS_KINDS]; /* not yet in the stream */
    struct mapping_buffers mappings;
    struct raw_sample_record sample;
    char sample_stack[SAMPLE_MAX_STACK_BYTES];
};

#endif
