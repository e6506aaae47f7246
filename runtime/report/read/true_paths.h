/* The regions that were open at a sample: those that the thread was timing, with those that were
 * switched off in their places between. The sample's stack shows the latter. */
#ifndef PERFREGION_REPORT_READ_TRUE_PATHS_H
#define PERFREGION_REPORT_READ_TRUE_PATHS_H

#include "report/stacks/frame_regions.h"

/* One path of distinct regions on one thread, as it would have been with none switched off. */
struct true_path {
    struct true_path *caller; /* whose child it is in the tree */
    const struct profile_region *region;
    const struct path *path;
    bool is_open; /* in the walk at hand */
    uint32_t depth;
    /* For estimates.c: */
    double self_ns, total_ns, sampled_ns, samples, self_samples;
};

/* Where a timed node stood at a sample. */
struct placement {
    struct profile_node *node;
    struct true_path *place;
    bool is_guess; /* the stack was cut, so this is its usual place */
};

/* Starts zeroed but for the first four fields. */
struct true_paths {
    struct pool *pool;
    struct profile *profile;
    struct frame_regions *frames;
    const struct profile_thread *thread;
    struct map by_caller;
    struct map usual_places;       /* of timed nodes */
    ARRAY(struct true_path *) all; /* each after its caller */

    /* Of the last walk: */
    ARRAY(struct true_path *) open;
    ARRAY(struct placement) placements;
    struct true_path *running;                    /* or NULL */
    ARRAY(const struct profile_region *) sampled; /* those of the stack's frames, outermost first */
    ARRAY(struct profile_node *) timed;
    bool lacks_callers; /* of the next timed node */
};

struct true_path *true_path_in(struct true_paths *paths, struct true_path *caller,
                               const struct profile_region *region);

/* Whether the stack is whole, and has a frame for each function that was being timed. */
bool true_paths_shows_all(struct true_paths *paths, const struct stack *stack);

/* Where such stacks mostly have the node. That fills the gaps of the others. */
void true_paths_set_usual(struct true_paths *paths, const struct profile_node *node,
                          struct true_path *place);

void true_paths_walk(struct true_paths *paths, const struct stack *stack);

#endif
