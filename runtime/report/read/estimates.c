/* The rows of regions that the budget switched off.
 *
 * While such a region is off, its time is in the Self of the timed region around it. Each sample
 * takes its worth of that to the path where it truly was; what no sample took stays. So Self still
 * adds up. A timed region that was called through one that is off moves to its true caller, and if
 * it had several, its figures are shared out by the samples. */
#include "report/read/assemble.h"

#include "report/read/true_paths.h"
#include "report/util/units.h"

#include <math.h>

struct share {
    struct true_path *place;
    double samples;
};

/* Of a timed node. */
struct whereabouts {
    ARRAY(struct share) shares; /* the largest first, once all are known */
    double samples, guesses;
    double given_ns; /* of its self time, to samples */
    bool gave_to_others;
};

struct estimator {
    struct true_paths paths;
    struct profile_thread *thread;
    struct map whereabouts; /* by node id */
    struct map sampled_regions;
    uint32_t last_id;
};

static struct whereabouts *whereabouts_of(struct estimator *estimator,
                                          const struct profile_node *node) {
    return map_object(estimator->paths.pool, &estimator->whereabouts, &node->id, sizeof node->id,
                      sizeof(struct whereabouts));
}

static bool is_off(const struct estimator *estimator, const struct profile_region *region) {
    return process_switched_off(estimator->thread->process, region);
}

static bool is_unknown(const struct estimator *estimator, const struct profile_region *region) {
    return is_off(estimator, region) &&
           !map_get(&estimator->sampled_regions, &region, sizeof(void *));
}

static void vote(struct estimator *estimator, struct placement placement, double samples) {
    struct whereabouts *where = whereabouts_of(estimator, placement.node);
    size_t i = 0;
    while (i < where->shares.count && where->shares.items[i].place != placement.place)
        i++;
    if (i == where->shares.count)
        ARRAY_PUSH(estimator->paths.pool, where->shares, (struct share){placement.place, 0});
    where->shares.items[i].samples += samples;
    where->samples += samples;
    where->guesses += placement.is_guess ? samples : 0;
}

/* Its period, and its share of the time for which the thread was preempted. What a node's time has
 * beyond that is sleep. */
static double worth_of_sample(const struct profile_thread *thread, const struct profile_node *timed,
                              double period_ns) {
    const double ns = period_ns * (1 + thread->preempted_ns / fmax(1, thread->watched_cpu_ns));
    return timed ? fmin(ns, (double)timed->net_self_ns / fmax(1, (double)timed->self_samples)) : ns;
}

static void take_stack(struct estimator *estimator, const struct stack *stack) {
    struct true_paths *paths = &estimator->paths;
    const struct profile_node *timed = thread_place(estimator->thread, stack->origin.node).running;
    true_paths_walk(paths, stack);
    if (!paths->running)
        return;
    const double samples = (double)stack->count;
    const double ns = samples * worth_of_sample(estimator->thread, timed, stack->period_ns);
    paths->running->self_ns += ns;
    paths->running->self_samples += samples;
    for (size_t i = 0; i < paths->open.count; i++) {
        struct true_path *open = paths->open.items[i];
        open->total_ns += ns;
        open->sampled_ns +=
            stack->flags & SAMPLE_WAITING ? 0 : fmin(ns, samples * stack->period_ns);
        open->samples += samples;
    }
    for (size_t i = 0; i < paths->sampled.count; i++)
        map_put(paths->pool, &estimator->sampled_regions, &paths->sampled.items[i], sizeof(void *),
                paths);
    for (size_t i = 0; i < paths->placements.count; i++)
        vote(estimator, paths->placements.items[i], samples);
    if (timed) {
        whereabouts_of(estimator, timed)->given_ns += ns;
        whereabouts_of(estimator, timed)->gave_to_others |= paths->running->region != timed->region;
    }
}

static int largest_first(const void *left, const void *right) {
    return COMPARE(((const struct share *)right)->samples, ((const struct share *)left)->samples);
}

static struct true_path *main_place(struct estimator *estimator, const struct profile_node *node) {
    return whereabouts_of(estimator, node)->shares.items->place;
}

static void take_stacks(struct estimator *estimator, const struct stack *stacks, size_t count) {
    ARRAY(const struct stack *) with_gaps = {0};
    for (size_t i = 0; i < count; i++) {
        if (true_paths_shows_all(&estimator->paths, &stacks[i]))
            take_stack(estimator, &stacks[i]);
        else
            ARRAY_PUSH(estimator->paths.pool, with_gaps, &stacks[i]);
    }
    for (size_t i = 0; i < estimator->thread->nodes.count; i++) {
        const struct profile_node *node = estimator->thread->nodes.items[i];
        struct whereabouts *where = whereabouts_of(estimator, node);
        ARRAY_SORT(where->shares, largest_first);
        if (where->shares.count)
            true_paths_set_usual(&estimator->paths, node, main_place(estimator, node));
    }
    for (size_t i = 0; i < with_gaps.count; i++)
        take_stack(estimator, with_gaps.items[i]);
}

/* A node that no sample saw stays with the caller that it was recorded under. */
static void settle_place(struct estimator *estimator, const struct profile_node *node) {
    struct whereabouts *where = whereabouts_of(estimator, node);
    ARRAY_SORT(where->shares, largest_first);
    if (where->shares.count)
        return;
    struct true_path *caller = node->caller ? main_place(estimator, node->caller) : NULL,
                     *open = caller;
    while (open && open->region != node->region)
        open = open->caller;
    vote(estimator,
         (struct placement){(struct profile_node *)node,
                            open ? open : true_path_in(&estimator->paths, caller, node->region),
                            false},
         1);
}

static void keep_the_rest(struct estimator *estimator, const struct profile_node *node) {
    const struct whereabouts *where = whereabouts_of(estimator, node);
    const double rest_ns = fmax(0, (double)node->net_self_ns - where->given_ns);
    for (size_t i = 0; i < where->shares.count; i++) {
        const double ns = rest_ns * where->shares.items[i].samples / where->samples;
        struct true_path *place = where->shares.items[i].place, *known = place;
        while (known->caller && is_unknown(estimator, known->region))
            known = known->caller;
        known->self_ns += ns;
        for (; place; place = place->caller)
            place->total_ns += ns;
    }
}

static struct profile_node *add_node(struct estimator *estimator, const struct true_path *place) {
    struct pool *pool = &estimator->paths.profile->pool;
    struct profile_node *node = POOL_NEW(pool, struct profile_node);
    *node = (struct profile_node){.id = ++estimator->last_id,
                                  .depth = place->depth,
                                  .region = place->region,
                                  .path = place->path,
                                  .min_ns = UINT64_MAX,
                                  .is_made_up = true};
    ARRAY_PUSH(pool, estimator->thread->nodes, node);
    return node;
}

static uint64_t take_part(uint64_t *whole, double part) {
    const uint64_t taken = (uint64_t)((double)*whole * part);
    *whole = subtract_capped(*whole, taken);
    return taken;
}

/* Its durations cannot be shared out, and stay whole with the largest share. */
static void share_out(struct estimator *estimator, struct profile_node *node,
                      const struct true_path *place, double part) {
    struct profile_node *copy = add_node(estimator, place);
    static const size_t sums[] = {
        offsetof(struct profile_node, calls),        offsetof(struct profile_node, outermost_calls),
        offsetof(struct profile_node, closed_calls), offsetof(struct profile_node, timed_calls),
        offsetof(struct profile_node, total_ns),     offsetof(struct profile_node, net_ns),
        offsetof(struct profile_node, least_ns),     offsetof(struct profile_node, closed_cost_ns)};
    for (size_t i = 0; i < COUNT_OF(sums); i++)
        *(uint64_t *)((char *)copy + sums[i]) =
            take_part((uint64_t *)((char *)node + sums[i]), part);
    uint64_t *slots = pool_alloc(&estimator->paths.profile->pool, node->slot_count * sizeof *slots);
    for (uint32_t slot = 0; slot < node->slot_count; slot++)
        slots[slot] = take_part((uint64_t *)&node->slots[slot], part);
    copy->slots = slots;
    copy->slot_count = node->slot_count;
    copy->cost_known = node->cost_known;
    copy->is_shared_out = node->is_shared_out = true;
}

/* Self and samples now come from the true paths. A region that was off keeps only its calls. */
static void move_node(struct estimator *estimator, struct profile_node *node) {
    const struct whereabouts *where = whereabouts_of(estimator, node);
    node->path = main_place(estimator, node)->path;
    node->self_is_sampled = where->gave_to_others;
    node->self_ns = subtract_capped(node->self_ns, node->net_self_ns);
    node->net_self_ns = node->samples = node->self_samples = 0;
    if ((node->switched_off = is_off(estimator, node->region))) {
        node->lacks_samples = is_unknown(estimator, node->region);
        node->total_ns = node->net_ns = node->least_ns = node->self_ns = node->open_ns =
            node->suspended_ns = node->slot_count = 0;
        return;
    }
    /* Behind that many cut stacks there may be another caller that was off. */
    const struct true_path *caller = main_place(estimator, node)->caller;
    node->is_shared_out =
        where->guesses > where->samples / 10 && caller && is_off(estimator, caller->region);
    double left = where->samples;
    for (size_t i = where->shares.count; i-- > 1; left -= where->shares.items[i].samples)
        share_out(estimator, node, where->shares.items[i].place,
                  where->shares.items[i].samples / left);
}

static void add_estimate(struct estimator *estimator, const struct true_path *place) {
    struct profile_node *node = add_node(estimator, place);
    node->self_ns = node->net_self_ns = round_capped(place->self_ns);
    node->samples = round_capped(place->samples);
    node->self_samples = round_capped(place->self_samples);
    if (!(node->switched_off = is_off(estimator, place->region)))
        return;
    node->lacks_samples = is_unknown(estimator, place->region);
    node->least_ns = node->total_ns = node->net_ns = round_capped(place->total_ns);
    node->sampled_ns = round_capped(place->sampled_ns);
    node->cost_known = true;
}

static void estimate_thread(struct estimator *estimator, const struct stack *stacks, size_t count) {
    struct profile_thread *thread = estimator->thread;
    const size_t timed = thread->nodes.count;
    estimator->last_id = timed ? thread->nodes.items[timed - 1]->id : 0;
    if (thread->sides.count && thread->sides.items[thread->sides.count - 1].id > estimator->last_id)
        estimator->last_id = thread->sides.items[thread->sides.count - 1].id;
    take_stacks(estimator, stacks, count);
    for (size_t i = 0; i < timed; i++)
        settle_place(estimator, thread->nodes.items[i]);
    for (size_t i = 0; i < timed; i++)
        keep_the_rest(estimator, thread->nodes.items[i]);
    for (size_t i = 0; i < timed; i++)
        move_node(estimator, thread->nodes.items[i]);
    for (size_t i = 0; i < estimator->paths.all.count; i++)
        add_estimate(estimator, estimator->paths.all.items[i]);
    for (size_t i = 0; i < thread->sides.count; i++) {
        struct node_place *side = &thread->sides.items[i];
        side->path = side->running->region->selected ? side->running->path : side->deepest->path;
    }
}

static int by_thread(const void *left, const void *right) {
    return COMPARE(((const struct stack *)left)->origin.thread->number,
                   ((const struct stack *)right)->origin.thread->number);
}

void assemble_estimates(struct profile *profile) {
    bool any = false;
    for (size_t i = 0; i < profile->processes.count; i++)
        any |= profile->processes.items[i]->switched_off.count != 0;
    if (!any)
        return;
    /* Samples that cannot be read leave their rows unknown. */
    struct stacks stacks;
    stacks_load_all(&stacks, profile, NULL);
    ARRAY_SORT(stacks.list, by_thread);
    struct frame_regions frames = {.pool = &stacks.pool, .profile = profile};
    size_t next = 0;
    for (size_t i = 0; i < profile->threads.count; i++) {
        struct profile_thread *thread = profile->threads.items[i];
        const size_t first = next;
        while (next < stacks.list.count && stacks.list.items[next].origin.thread == thread)
            next++;
        struct pool scratch = {.quota = &profile->quota};
        if (thread->process->switched_off.count)
            estimate_thread(&(struct estimator){.paths = {.pool = &scratch,
                                                          .profile = profile,
                                                          .frames = &frames,
                                                          .thread = thread},
                                                .thread = thread},
                            next > first ? &stacks.list.items[first] : NULL, next - first);
        pool_clear(&scratch);
    }
    pool_clear(&stacks.pool);
}
