/* The list of collectors. The hot path and the table of their slow work are both made from it. */
#ifndef PERFREGION_CORE_TREE_COLLECTORS_H
#define PERFREGION_CORE_TREE_COLLECTORS_H

#include "collectors/counters/collector.h"
#include "collectors/gate/collector.h"
#include "collectors/sampling/collector.h"
#include "collectors/simulation/collector.h"
#include "collectors/trace/collector.h"
#include "collectors/trace/lookback.h"

enum collector_trait {
    IN_PROFILE = 1,      /* it writes to the profile, and so runs only beside the statistics */
    KEEPS_SPANS = 2,     /* it has use for EDGE_SPAN */
    FILLS_SLOTS = 4,     /* only one of these runs */
    NEEDS_UPKEEP = 8,    /* it says that it has no room, to get a slow path */
    ONLY_OUTERMOST = 16, /* it needs no clock, and cares only whether a thread is in any region */
    STARTED_BY_PROGRAM = 32, /* and not by the settings */
    DISTORTS_TIME = 64,      /* so the cost of a region is not worth measuring */
    FOLLOWS_TAGS = 128       /* it has `retag` */
};

#define FOR_EACH_COLLECTOR(ROW, with)                                                              \
    ROW(with, trace, TRACE, struct thread_tracer, IN_PROFILE | KEEPS_SPANS)                        \
    ROW(with, sampling, SAMPLING, struct thread_sampler, IN_PROFILE | FOLLOWS_TAGS)                \
    ROW(with, gate, GATE, struct thread_gate, ONLY_OUTERMOST)                                      \
    ROW(with, self_trace, SELF_TRACE, struct thread_tracer, KEEPS_SPANS | STARTED_BY_PROGRAM)      \
    ROW(with, lookback, LOOKBACK, struct thread_lookback, IN_PROFILE | KEEPS_SPANS)                \
    ROW(with, simulation, SIMULATION, struct thread_simulation,                                    \
        IN_PROFILE | FILLS_SLOTS | DISTORTS_TIME)                                                  \
    ROW(with, counters, COUNTERS, struct thread_counters, IN_PROFILE | FILLS_SLOTS | NEEDS_UPKEEP)

#define AS_INDEX(with, name, NAME, type, traits) NAME##_INDEX,
#define AS_BIT(with, name, NAME, type, traits) COLLECT_##NAME = 1 << NAME##_INDEX,
#define AS_BIT_IF(trait, name, NAME, type, traits) | (((traits) & (trait)) != 0) << NAME##_INDEX
#define AS_STATE(with, name, NAME, type, traits) type name;
#define THOSE_WITH(trait) (0 FOR_EACH_COLLECTOR(AS_BIT_IF, trait))

enum { FOR_EACH_COLLECTOR(AS_INDEX, ) COLLECTOR_COUNT };

/* A set of collectors is a word of these. */
enum {
    FOR_EACH_COLLECTOR(AS_BIT, )
    /* The core's own: the tree of regions, in which the others find their nodes. */
    COLLECT_STATISTICS = 1 << COLLECTOR_COUNT,
    COLLECT_ALL = 2 * COLLECT_STATISTICS - 1,
    COLLECT_PROFILE = COLLECT_STATISTICS | THOSE_WITH(IN_PROFILE),
    COLLECT_SPANS = THOSE_WITH(KEEPS_SPANS),
    COLLECT_SLOTS = THOSE_WITH(FILLS_SLOTS),
    COLLECT_WITH_UPKEEP = THOSE_WITH(NEEDS_UPKEEP),
    COLLECT_OUTERMOST = THOSE_WITH(ONLY_OUTERMOST),
    COLLECT_ON_REQUEST = THOSE_WITH(STARTED_BY_PROGRAM),
    COLLECT_DISTORTED = THOSE_WITH(DISTORTS_TIME),
    COLLECT_TAGS = THOSE_WITH(FOLLOWS_TAGS),
    COLLECT_TIMED = COLLECT_ALL & ~COLLECT_OUTERMOST,

    /* No collectors, but in the same word, since they too choose the code that runs: */
    USES_KERNEL_CLOCK = COLLECT_STATISTICS << 1,
    THREAD_OUT_OF_DATE = COLLECT_STATISTICS << 2, /* the process's set has changed */
    FRAME_REENTRY = COLLECT_STATISTICS << 3,      /* its region was open already */
    FRAME_RESUMED = COLLECT_STATISTICS << 4,      /* its task has been suspended since its entry */
    FRAME_TAGGED = COLLECT_STATISTICS << 5,
    IN_PAUSE = COLLECT_STATISTICS << 7, /* in a frame, it only keeps the exit off the hot path */
    FRAME_TALLIED = COLLECT_STATISTICS << 9,      /* tasks have been made inside it */
    FRAME_CHAINED = COLLECT_STATISTICS << 10,     /* see task_is_chained_by */
    FRAME_HANDED_OVER = COLLECT_STATISTICS << 11, /* its function has jumped on, with no exit */
    FRAME_FLAGS = USES_KERNEL_CLOCK | FRAME_REENTRY | FRAME_RESUMED | FRAME_TAGGED | IN_PAUSE |
                  FRAME_TALLIED | FRAME_CHAINED | FRAME_HANDED_OVER,
    CALL_IS_SLOW = COLLECT_STATISTICS << 8 /* among the slowest of its node */
};

/* The sets that get code of their own. COUNTED is that of a plain `perfregion run`. */
enum {
    TIMED = COLLECT_STATISTICS,
    TRACED = COLLECT_STATISTICS | COLLECT_TRACE,
    SAMPLED = COLLECT_STATISTICS | COLLECT_SAMPLING,
    COUNTED = COLLECT_STATISTICS | COLLECT_COUNTERS,
    COUNTED_AND_TRACED = COUNTED | COLLECT_TRACE,
    COUNTED_AND_SAMPLED = COUNTED | COLLECT_SAMPLING,
    EVERYTHING = COUNTED | COLLECT_TRACE | COLLECT_SAMPLING
};

/* TIMED, the cheapest, is inlined in the hooks themselves. */
#define FOR_EACH_OTHER_COMMON_SET(DO)                                                              \
    DO(TRACED) DO(SAMPLED) DO(COUNTED) DO(COUNTED_AND_TRACED) DO(COUNTED_AND_SAMPLED) DO(EVERYTHING)

struct collector_states {
    FOR_EACH_COLLECTOR(AS_STATE, )
};

/* One phase of an edge. `outer` is the set of the frame around this one. Returns the collectors
 * that had no room. */
SPECIALISED unsigned collectors_edge(struct collector_states *states, unsigned set, unsigned outer,
                                     struct edge *edge, enum edge_phase phase) {
    unsigned full = 0;
#define AS_CALL(with, name, NAME, type, traits)                                                    \
    edge->outermost = !(outer & COLLECT_##NAME);                                                   \
    if ((set & COLLECT_##NAME) && UNLIKELY(!name##_edge(&states->name, edge, phase)))              \
        full |= COLLECT_##NAME;
    FOR_EACH_COLLECTOR(AS_CALL, )
    return full;
}

/* Slots that the core has a part in. */

static inline bool collectors_need_meter(unsigned set) {
    return (set & COLLECT_COUNTERS) && counter_plan.grouping.count;
}

/* NULL if the thread has none. */
static inline struct meter *collectors_meter(struct collector_states *states, unsigned set) {
    return set & COLLECT_COUNTERS ? states->counters.meter : NULL;
}

static inline int collectors_cpu_time_slot(unsigned set) {
    return set & COLLECT_COUNTERS ? counter_plan.time_slot : NO_SLOT;
}

/* The slot is a counter like any other, so the open regions and tasks take their shares of it. */
static inline void collectors_count_team_wait(struct collector_states *states, unsigned set,
                                              uint64_t ticks) {
    if (set & COLLECT_COUNTERS)
        states->counters.team_wait_ticks += ticks;
}

/* Each of these calls the hook of that name (collectors/contract.h) of the collectors in `set`. */

/* Returns those that the settings ask for. */
unsigned collectors_start(unsigned set, const struct settings *settings);
bool collectors_join_profile(unsigned set, struct process_record *record);
void collectors_finish(unsigned set);
void collectors_stop(unsigned set);
void collectors_forget(unsigned set);
void collectors_note_site(unsigned set, bool is_probe, bool is_skipped);
void collectors_note_pattern(unsigned set, size_t index, bool matched);

void collectors_start_thread(struct collector_states *states, unsigned set,
                             struct thread_record *record);
/* Leaves their states zeroed. */
void collectors_stop_thread(struct collector_states *states, unsigned set);
void collectors_forget_thread(struct collector_states *states, unsigned set);
void collectors_recover(struct collector_states *states, unsigned set);
void collectors_retag(struct collector_states *states, unsigned set, const char *tag);
void collectors_rehearse(struct collector_states *states, unsigned set, struct chunk *scratch);
/* `in_region` is those that see the thread as in one. */
void collectors_pause(struct collector_states *states, unsigned set, unsigned in_region,
                      bool is_paused);

/* Each returns those that said yes. */
unsigned collectors_have_room(struct collector_states *states, unsigned set);
unsigned collectors_keep_span(struct collector_states *states, unsigned set,
                              const struct edge *edge);
/* `states` may be NULL for a set with none of the profile's. */
void collectors_lose_span(struct collector_states *states, unsigned set);

#endif
