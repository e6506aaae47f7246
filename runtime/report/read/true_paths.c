#include "report/read/true_paths.h"

#include "perfregion/site.h"

#include <string.h>

struct true_path *true_path_in(struct true_paths *paths, struct true_path *caller,
                               const struct profile_region *region) {
    if (caller && caller->depth + 1 >= FORMAT_MAX_PATH_DEPTH)
        return caller;
    const void *key[] = {caller, region};
    struct true_path *found =
        map_object(paths->pool, &paths->by_caller, key, sizeof key, sizeof *found);
    if (!found->region) {
        *found = (struct true_path){
            caller, region, profile_path(paths->profile, caller ? caller->path : NULL, region),
            .depth = caller ? caller->depth + 1 : 0};
        ARRAY_PUSH(paths->pool, paths->all, found);
    }
    return found;
}

static struct true_path *find_open(const struct true_paths *paths,
                                   const struct profile_region *region) {
    for (size_t i = paths->open.count; i-- > 0;)
        if (paths->open.items[i]->region == region)
            return paths->open.items[i];
    return NULL;
}

/* A region that is open already is entered again where it is. */
static void enter(struct true_paths *paths, const struct profile_region *region) {
    struct true_path *open = find_open(paths, region);
    paths->running = open ? open : true_path_in(paths, paths->running, region);
    if (!paths->running->is_open)
        ARRAY_PUSH(paths->pool, paths->open, paths->running);
    paths->running->is_open = true;
}

static struct profile_node *next_timed(const struct true_paths *paths) {
    return paths->timed.count ? paths->timed.items[paths->timed.count - 1] : NULL;
}

static const struct true_path *usual_place(const struct true_paths *paths,
                                           const struct profile_node *node) {
    return map_get(&paths->usual_places, &node, sizeof(void *));
}

static void enter_with_callers(struct true_paths *paths, const struct true_path *place) {
    if (!place || find_open(paths, place->region))
        return;
    enter_with_callers(paths, place->caller);
    enter(paths, place->region);
}

static void enter_timed(struct true_paths *paths) {
    struct profile_node *node = paths->timed.items[--paths->timed.count];
    const struct true_path *guess = paths->lacks_callers ? usual_place(paths, node) : NULL;
    if (guess)
        enter_with_callers(paths, guess->caller);
    enter(paths, node->region);
    ARRAY_PUSH(paths->pool, paths->placements,
               (struct placement){node, paths->running, guess != NULL});
}

/* The outermost frame of a cut stack gets the callers that it has on the way to `next`. */
static void enter_frame(struct true_paths *paths, const struct profile_region *region,
                        const struct profile_node *next) {
    const struct true_path *place = paths->lacks_callers && next ? usual_place(paths, next) : NULL;
    while (place && place->region != region)
        place = place->caller;
    enter_with_callers(paths, place);
    enter(paths, region);
}

static bool is_function(const struct profile_region *region) {
    return region->sites.count && region->sites.items->flags & PERFREGION_SITE_FUNCTION;
}

/* Whether one of the frames from `first` on is the node's function. Where that has ended in a jump,
 * the frame of its usual caller shows where it was. */
static bool has_frame_for(const struct true_paths *paths, size_t first,
                          const struct profile_node *node) {
    const struct profile_region *region = node->region;
    const struct site *site =
        region->sites.count && !is_function(region) ? region->sites.items : NULL;
    const struct true_path *usual = usual_place(paths, node);
    for (size_t i = first; i < paths->sampled.count; i++) {
        const struct profile_region *frame = paths->sampled.items[i];
        const bool is_around =
            (site && strcmp(frame->sites.items->function, site->function) == 0) ||
            (usual && usual->caller && usual->caller->region == frame);
        if (frame == region || (is_around && !find_open(paths, frame)))
            return true;
    }
    return false;
}

static void list_regions(struct true_paths *paths, const struct stack *stack,
                         struct profile_node *deepest) {
    paths->timed.count = paths->sampled.count = 0;
    for (struct profile_node *node = deepest; node; node = node->parent)
        ARRAY_PUSH(paths->pool, paths->timed, node);
    for (size_t i = stack->depth; i-- > 0;)
        for (size_t frame = stack->locations[i]->frame_count; frame-- > 0;) {
            const struct profile_region *region =
                frame_region(paths->frames, stack->locations[i], frame);
            if (region)
                ARRAY_PUSH(paths->pool, paths->sampled, region);
        }
}

bool true_paths_shows_all(struct true_paths *paths, const struct stack *stack) {
    list_regions(paths, stack, thread_place(paths->thread, stack->origin.node).deepest);
    size_t frame = 0;
    for (size_t i = paths->timed.count; i-- > 0;) {
        const struct profile_region *region = paths->timed.items[i]->region;
        if (!is_function(region))
            continue;
        while (frame < paths->sampled.count && paths->sampled.items[frame] != region)
            frame++;
        if (frame == paths->sampled.count)
            return false;
    }
    return !(stack->flags & SAMPLE_CUT);
}

void true_paths_set_usual(struct true_paths *paths, const struct profile_node *node,
                          struct true_path *place) {
    map_put(paths->pool, &paths->usual_places, &node, sizeof(void *), place);
}

/* A timed region that has no frame is a statement, has ended in a jump, or is a task's origin. A
 * frame that is neither timed nor switched off is at its edge, or began before measuring did. */
void true_paths_walk(struct true_paths *paths, const struct stack *stack) {
    const struct node_place place = thread_place(paths->thread, stack->origin.node);
    while (paths->open.count)
        paths->open.items[--paths->open.count]->is_open = false;
    paths->placements.count = 0;
    paths->running = NULL;
    paths->lacks_callers = stack->flags & SAMPLE_CUT;
    list_regions(paths, stack, place.deepest);
    bool ends_switched_off = false;
    for (size_t i = 0; i < paths->sampled.count; i++) {
        const struct profile_region *region = paths->sampled.items[i];
        while (next_timed(paths) && !has_frame_for(paths, i, next_timed(paths)))
            enter_timed(paths);
        const struct profile_node *next = next_timed(paths);
        const bool is_off = process_switched_off(paths->thread->process, region);
        if (next && next->region == region)
            enter_timed(paths);
        else if (is_off || find_open(paths, region))
            enter_frame(paths, region, next);
        else
            continue;
        paths->lacks_callers = false;
        ends_switched_off = is_off;
    }
    ends_switched_off &= !paths->timed.count;
    while (paths->timed.count)
        enter_timed(paths);
    if (!ends_switched_off && place.running)
        paths->running = find_open(paths, place.running->region);
}
