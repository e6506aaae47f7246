/* A profile in memory: who ran, and what each thread measured on each path of regions. Times are in
 * nanoseconds. Trace events and samples stay in their files: see profile_scan. Strings are as the
 * program gave them, so every output must escape them (util/text.h). */
#ifndef PERFREGION_REPORT_MODEL_MODEL_H
#define PERFREGION_REPORT_MODEL_MODEL_H

#include "format/records.h"
#include "report/model/durations.h"
#include "report/model/work.h"
#include "report/stacks/sampling.h"
#include "report/util/array.h"
#include "report/util/map.h"

/* Of a whole profile, whose processes need not agree on their events. */
enum { PROFILE_MAX_EVENTS = 64 };

struct profile_event {
    const char *name;
    const char *reason;                       /* why it is missing or limited; may be empty */
    enum event_status status;                 /* EVENT_OK if any thread could count it */
    uint32_t flags;                           /* enum event_flag */
    const char *unit;                         /* from sysfs, or NULL */
    size_t counting_threads, missing_threads; /* of those that entered a region */
    int missing_errno;
};

struct site {
    const char *file, *function;
    uint32_t line;
    uint32_t flags; /* as in perfregion/site.h */
};

struct profile_slow_call {
    uint64_t ns;
    uint64_t start; /* in ticks */
    const struct profile_thread *thread;
    const char *tag; /* or NULL */
    const uint64_t *slots;
    uint32_t slot_count;
    int32_t tid; /* 0 if unknown */
};

struct profile_region {
    uint32_t id; /* from 1, in order of name */
    const char *name;
    bool named;                 /* by the user, and so not told apart by its site */
    bool is_ambiguous;          /* another region has the same name */
    bool needs_directory;       /* and the same line of a file with the same name */
    bool selected;              /* by --region */
    bool partly_inlined;        /* a probe that misses the calls which were inlined */
    uint64_t overlaps;          /* enum node_flag, of all its nodes */
    uint32_t file_digest;       /* as in perfregion/site.h; 0 if unknown or `named` */
    ARRAY(uint32_t) signatures; /* likewise: one for each instance of a template */
    ARRAY(struct site) sites;
    ARRAY(struct profile_slow_call) slowest; /* the longest first */
};

/* A chain of selected regions, each entered from the one before. All threads share it. */
struct path {
    const struct path *parent; /* NULL at the top */
    const struct profile_region *region;
    uint32_t depth; /* 0 at the top */
    uint32_t id;    /* from 1 */
};

/* One thread's calls of a region, inside one chain of others. */
struct profile_node {
    uint32_t id;
    uint32_t depth;                    /* 0 at the top */
    struct profile_node *parent;       /* the deepest that was open; NULL at the top */
    const struct profile_node *caller; /* the same, unless that was entered through recursion */
    const struct profile_region *region;
    /* Ends with this region if it is selected, else with the nearest around it that is.
     * NULL if --region leaves out the node and all around it. */
    const struct path *path;
    /* A call that moved between threads is in these where it ended. */
    uint64_t calls, outermost_calls, abandoned;
    int64_t moved_calls, moved_outermost_calls; /* as in its record */
    uint64_t closed_calls;                      /* the outermost calls that are in `slots` */
    uint64_t timed_calls;                       /* those that are in the times */
    uint64_t overlaps;                          /* enum node_flag */
    uint64_t open_since;                        /* in ticks; 0 unless a call never closed */
    uint64_t total_ns, self_ns, min_ns, max_ns;
    uint64_t suspended_ns;
    uint64_t moved_starts, moved_stops, team_busiest, team_mean; /* as in its record */
    uint64_t pooled_calls; /* those of `timed_calls` of which only the sum is known */
    uint64_t busy_ns;      /* for which this thread worked on it, in calls of its own or in tasks */
    uint64_t task_calls, covering_calls; /* as in its record */
    uint64_t nested_calls;               /* made inside its timed calls, at any depth */
    uint64_t net_ns, net_self_ns;        /* the times less the cost of measuring */
    uint64_t open_ns;                    /* the part of `total_ns` in a call that never closed */
    uint64_t least_ns;       /* `net_ns`, or more if it lacks a call whose inside is known */
    uint64_t closed_cost_ns; /* how much of it is in the slots' CPU time */
    uint64_t self_samples;   /* taken while this was the innermost region */
    uint64_t samples;        /* with those of the nodes inside it; summed after loading */
    /* In a process with PROCESS_WEIGHTED: */
    uint64_t untimed_calls; /* those of `timed_calls` that are only estimated */
    double timed_share;     /* of the calls nested in it */
    double rough_self_ns;   /* as estimated, which can be below 0 */
    double self_variance;   /* of that */
    struct work_done *work;
    struct durations durations;
    const uint64_t *slots;
    uint32_t slot_count;
    bool in_tasks;           /* some of `busy_ns` was in tasks */
    bool knows_nested_calls; /* else they are worked out from the tree */
    bool cost_known;         /* of measuring; else the net times count it as 0 */
    bool estimated; /* with PROCESS_WEIGHTED: its totals are scaled up from a part of its calls */
    /* See read/estimates.c: */
    bool is_made_up;      /* no record has it, and it has no parent */
    bool switched_off;    /* its calls are only some, and its times come from samples */
    bool lacks_samples;   /* so its times are unknown */
    bool self_is_sampled; /* samples have told its own time from that of others */
    bool is_shared_out;   /* its figures are a share of those that were measured on another path */
    uint64_t sampled_ns;
    uint64_t heap[HEAP_LEVELS];                              /* with those of the nodes inside it */
    uint64_t others_before_ns, others_after_ns, first_entry; /* as in its record */
};

/* Where a thread was. Through recursion, the region that ran can be one around the deepest. */
struct node_place {
    uint32_t id;
    struct profile_node *running, *deepest; /* NULL if the id is unknown */
    const struct path *path;                /* as in a node */
    bool is_left_out;                       /* its calls are in no figure of `running` */
};

struct profile_thread {
    struct profile_process *process;
    size_t number;  /* its place in the profile's threads */
    uint32_t index; /* as in the process's records */
    int32_t tid;    /* 0 if its record is lost, or it stands for several */
    const char *name;
    uint32_t missing_events; /* bit N: no valid count of the process's counter with index N */
    int missing_errno;
    uint64_t trace_events, lost_trace_events;
    uint32_t sample_period_ns;                 /* 0 if it was not sampled */
    double watched_cpu_ns, preempted_ns;       /* the sums of its preemption records */
    ARRAY(struct profile_node *) nodes;        /* by id, so parents come first */
    ARRAY(struct node_place) sides;            /* by id: see enum node_flag */
    uint64_t cpu_ns, teams_joined;             /* as in its record */
    uint64_t helper_ns, helper_losses, folded; /* likewise */
};

typedef ARRAY(struct profile_thread *) thread_list;

/* Where a process keeps an event's counts. */
struct counter {
    uint32_t event; /* in the profile's events */
    uint32_t index, slot;
    bool timed;   /* the next two slots are the times enabled and running */
    double scale; /* what one count is worth, or 0 */
    bool has_raw;
    bool is_level; /* it has no slot: `slot` is an enum heap_level */
};

struct process_clock {
    double ns_per_tick;                        /* 0 if unknown */
    uint64_t ticks, monotonic_ns, realtime_ns; /* one instant */
};

struct profile_file {
    const char *name;
    uint64_t process_nonce, size;
    bool has_trace, has_samples;
    int kept_open;   /* a descriptor, if its writer may remove it; else -1 */
    bool is_written; /* still, when it was listed */
};

struct profile_process {
    struct profile_run *run;
    int32_t pid;  /* 0 if its record is lost */
    int32_t rank; /* or -1 */
    const char *host, *program;
    uint32_t flags; /* enum process_flag */
    uint32_t skipped_sites;
    uint64_t losses[LOSS_KINDS];
    uint64_t task_misuses, lost_work;
    uint64_t trace_above_ns, trace_last_ns; /* 0 if not asked for */
    uint64_t trace_end_ticks;               /* of its newest event */
    double untimed_overhead_ns;             /* of an untimed call of PROCESS_WEIGHTED */
    double overhead_ns;                     /* of one region; 0 if unknown */
    double own_overhead_ns; /* the part of it that the region reads as its own time */
    double shadow_ns;       /* the part that can run alongside the region's own code */
    struct process_clock clock;
    bool ended; /* it has an end record */
    enum process_end how_ended;
    uint64_t end_ticks;
    bool damaged; /* part of its files could not be used */
    ARRAY(struct counter) counters;
    thread_list threads;      /* by index */
    struct map regions_by_id; /* see process_region */
    struct map switched_off;  /* by the address of the region */
    struct profile_file *files;
    size_t file_count;
    int32_t parent_pid; /* this and the rest as in its record */
    uint32_t cpus;
    uint64_t cpu_ns, cpu_read_at;
};

/* One start of PROGRAM by `perfregion run`. A job has one for each rank. */
struct launch {
    const char *command, *only, *skip, *metrics, *probe;
    int32_t rank;
    uint32_t rank_count, loaded_processes, lost_processes, missed_processes, late_processes;
    int wait_status, lost_errno;
    bool was_attached;
    uint64_t wall_ns, switch_cost_ns;
};

struct profile_run {
    const char *id;
    uint32_t repeat;
    size_t number; /* from 1, in order of time */
    uint64_t start_realtime_ns;
    ARRAY(struct launch) launches; /* by rank; none if the environment turned collection on */
    thread_list threads;
    struct profile_run *joined_to; /* while loading: see families.c */
};

/* Files that are cut, damaged or unreadable. */
struct damage {
    size_t files;
    const char *first_file, *first_cause;
};

struct liveness {
    bool is_written;  /* a launcher or a process is still at work on the profile */
    size_t processes; /* that are running; their `end_ticks` is the time of their figures */
    uint64_t age_ns;  /* of the oldest snapshot; 0 if none was needed */
};

/* One pattern of --only, --skip or --probe. */
struct filter_pattern {
    const char *option, *text;
    bool matched; /* a region that some process reached */
};

struct profile {
    struct quota quota;
    struct pool pool;
    const char *directory;     /* NULL if read from one descriptor */
    int descriptor;            /* of the directory, or that one */
    const char *region_globs;  /* --region, or NULL */
    const char *asked_metrics; /* -M, or NULL; set before the overview is built */
    struct progress *progress;

    ARRAY(struct profile_event) events;
    ARRAY(const char *) units;              /* of work */
    ARRAY(struct profile_region *) regions; /* by id */
    ARRAY(struct filter_pattern *) patterns;
    ARRAY(struct profile_run *) runs;
    ARRAY(struct profile_process *) processes; /* by run, rank and start */
    thread_list threads;                       /* in the order of their processes */
    ARRAY(struct profile_file) files;
    uint32_t flags; /* those of any process */
    bool several_hosts;
    struct damage damage;
    struct liveness live;
    struct sampling sampling;

    struct map regions_by_identity, sites_seen, patterns_seen, paths, runs_by_id,
        processes_by_nonce;
    struct map identities_by_status; /* from build_id_records */
};

/* These take the numbers in the process's records, and return NULL for unknown ones. */
struct profile_thread *process_thread(const struct profile_process *process, uint32_t index);
struct profile_node *thread_node(const struct profile_thread *thread, uint32_t id);
struct node_place thread_place(const struct profile_thread *thread, uint32_t id);
const struct profile_region *process_region(const struct profile_process *process, uint32_t id);

/* The time of `ticks` on a scale on which the clock's own instant is `base_ns`. It never falls as
 * `ticks` rises, so calls that nested still do. */
static inline uint64_t clock_time_ns(const struct process_clock *clock, uint64_t base_ns,
                                     uint64_t ticks) {
    if (ticks >= clock->ticks)
        return add_capped(base_ns,
                          round_capped((double)(ticks - clock->ticks) * clock->ns_per_tick));
    return subtract_capped(base_ns,
                           round_capped((double)(clock->ticks - ticks) * clock->ns_per_tick));
}

static inline bool process_switched_off(const struct profile_process *process,
                                        const struct profile_region *region) {
    return map_get(&process->switched_off, &region, sizeof(void *));
}

/* The path of that region inside `around`; or `around` itself, if the region is not selected. */
const struct path *profile_path(struct profile *profile, const struct path *around,
                                const struct profile_region *region);

/* "name", or "name (file:line)" where the name alone is not enough. */
const char *region_label(struct pool *pool, const struct profile_region *region);

bool event_is_cpu_time(const struct profile_event *event);
const char *event_status_name(const struct profile_event *event);

/* Whether the thread has valid counts of one of its process's counters. */
bool thread_has_counter(const struct profile_thread *thread, const struct counter *counter);

/* Its valid counter of CPU time, or NULL. */
const struct counter *thread_cpu_clock(const struct profile *profile,
                                       const struct profile_thread *thread);

static inline bool counter_fits(const struct counter *counter, uint32_t slot_count) {
    return !counter->is_level && counter->slot + (counter->timed ? 3 : 1) <= slot_count;
}

/* A counter's value in these slots, scaled if it was multiplexed. False if it never ran. */
bool counter_value(const struct counter *counter, const uint64_t *slots, uint32_t slot_count,
                   uint64_t *value);

/* The same with the runtime's own share left in. False if the counter has no such value. */
bool counter_raw_value(const struct counter *counter, const uint64_t *slots, uint32_t slot_count,
                       uint64_t *value);

/* Whether an enum process_loss counts calls that are in no node. */
bool loss_is_of_calls(unsigned kind);

/* A report takes an open call's time so far as one more duration. In each reading of a growing
 * profile, it would count again. */
void profile_leave_out_open_durations(const struct profile *profile);

/* What was run, as far as that is known. */
const char *profile_command(const struct profile *profile);

/* Of its longest launch; 0 if it has none. */
uint64_t run_wall_ns(const struct profile_run *run);

struct losses {
    uint64_t calls, trace_events, samples, processes;
    uint64_t by_kind[LOSS_KINDS];
};

struct losses process_losses(const struct profile_process *process);
struct losses profile_losses(const struct profile *profile);

/* The mean over processes of the cost of one region; 0 if unknown. */
double profile_overhead_ns(const struct profile *profile);

#endif
