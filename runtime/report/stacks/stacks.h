/* A profile's samples with their symbols, as the flame graph, folded and pprof writers take them.
 * Strings are as they came, so every output must escape them. */
#ifndef PERFREGION_REPORT_STACKS_STACKS_H
#define PERFREGION_REPORT_STACKS_STACKS_H

#include "perfregion/perfregion.h"
#include "report/model/model.h"
#include "report/stacks/unwinder.h"

/* The frames that stand for what is not known, or is no function. */
#define KERNEL_FRAME "[kernel]"
#define BLOCKED_FRAME "[blocked]"
#define RUNQUEUE_FRAME "[runqueue]"
#define CUT_FRAME "[stack cut]"

struct function_frame {
    const char *name, *symbol, *file; /* equal strings are one pointer */
    uint32_t line;
};

struct location {
    uint32_t id; /* from 1 */
    const char *binary, *build_id;
    uint64_t address, start, limit, offset; /* as in a location_record */
    bool in_library, excluded;
    const struct function_frame *own_frame; /* the innermost in the user's code, or NULL */
    uint64_t built_ns;
    uint32_t line_digest;
    size_t frame_count;
    struct function_frame frames[]; /* all but the last were inlined, each into the next */
};

struct stack_origin {
    const struct path *path; /* NULL outside regions */
    const char *thread_name;
    int32_t pid, tid;
    const struct profile_thread *thread; /* NULL if there is no profile */
    uint32_t node;
};

struct stack {
    struct stack_origin origin;
    uint64_t count;
    uint32_t period_ns, flags;         /* enum sample_flag */
    const struct location **locations; /* innermost first */
    size_t depth;
    const struct call *innermost_call; /* once there is a call tree */
};

struct call_stack {
    const struct location **locations; /* innermost first */
    size_t depth;
};

struct seen_sleep {
    uint64_t start, ns;
    const char *holders_tag; /* or NULL */
};

/* As in a wait_record. */
struct wait_cause {
    struct stack_origin origin, holder;          /* a holder's `tid` is 0 if it is unknown */
    const struct profile_region *holders_region; /* selected or not; NULL for none */
    enum wait_kind kind;
    unsigned flags;
    const char *on;
    struct call_stack stack, holder_stack;
    uint64_t ns, longest_ns, longest_at;
    ARRAY(struct seen_sleep) sleeps;
};

/* Starts zeroed but for the first five fields, and ends with pool_clear. */
struct stacks {
    struct pool pool;
    const struct sampling *sampling;
    /* False leaves the samples out. */
    bool (*find_origin)(const void *context, const struct sample_label *label,
                        struct stack_origin *origin);
    const void *context;
    const char *excluded_libraries; /* globs, or NULL */

    ARRAY(struct stack) list;
    ARRAY(const struct location *) locations; /* by id */
    uint64_t samples, unreadable_samples, shortened_samples;
    double cpu_ns;
    bool has_waits;             /* and so `cpu_ns` is of elapsed time */
    const char *changed_binary; /* one that was replaced or removed, or NULL */

    ARRAY(struct wait_cause *) waits, waits_of_file; /* the second has NULL for those left out */
    struct map strings, region_names, locations_by_content;
    ARRAY(const struct location *) locations_of_file;
};

/* Unwinds whatever is still raw. Call pool_clear afterwards, on failure too. */
bool stacks_load(struct stacks *stacks, struct profile *profile, perfregion_error *error);

/* The same with the samples that are in no selected region. */
bool stacks_load_all(struct stacks *stacks, struct profile *profile, perfregion_error *error);

/* Adds what the unwinder has gathered. Gives up if the quota has cost it any sample. */
void stacks_take_unwound(struct stacks *stacks, struct unwinder *unwinder,
                         struct progress *progress);

/* The innermost location that has a frame in the user's code, by its place; or `depth`. */
size_t stack_find_own(const struct location *const *locations, size_t depth);

/* The one copy of this text. */
const char *stacks_string(struct stacks *stacks, const char *text);

/* region_label, likewise. */
const char *stacks_region_name(struct stacks *stacks, const struct profile_region *region);

/* What only the stacks show to be missing; sampling_explain tells the rest. */
void stacks_explain(const struct stacks *stacks, note_taker *take, void *context);

#endif
