#include "report/model/causes.h"

#include "report/util/units.h"

#include <string.h>

static void count_line(struct causes *causes, struct map *seen, uint32_t region,
                       const struct stack *stack, size_t place) {
    struct line_list *list = &causes->lines[region];
    list->samples += stack->count;
    if (place == stack->depth)
        return;
    const struct location *location = stack->locations[place];
    const struct function_frame *frame = location->own_frame;
    const uintptr_t key[] = {region, (uintptr_t)frame->file, (uintptr_t)frame->name, frame->line};
    struct hot_line *line = map_object(&causes->stacks.pool, seen, key, sizeof key, sizeof *line);
    if (!line->location)
        ARRAY_PUSH(&causes->stacks.pool, list->lines, line);
    line->location = location;
    line->samples += stack->count;
    line->ns += (double)stack->count * stack->period_ns;
}

static int hottest_first(const void *left, const void *right) {
    const struct hot_line *a = *(struct hot_line *const *)left,
                          *b = *(struct hot_line *const *)right;
    const struct function_frame *x = a->location->own_frame, *y = b->location->own_frame;
    return a->samples != b->samples ? COMPARE(b->samples, a->samples)
           : x->file != y->file     ? strcmp(x->file, y->file)
                                    : COMPARE(x->line, y->line);
}

/* Through recursion, a path can have a region twice. */
static bool is_first_of_region(const struct path *innermost, const struct path *path) {
    while (innermost->region != path->region)
        innermost = innermost->parent;
    return innermost == path;
}

static void gather_lines(struct causes *causes) {
    struct map seen = {0};
    for (size_t i = 0; i < causes->stacks.list.count; i++) {
        const struct stack *stack = &causes->stacks.list.items[i];
        if (stack->flags & SAMPLE_WAITING)
            continue;
        const size_t place = stack_find_own(stack->locations, stack->depth);
        count_line(causes, &seen, 0, stack, place);
        for (const struct path *path = stack->origin.path; path; path = path->parent)
            if (is_first_of_region(stack->origin.path, path))
                count_line(causes, &seen, path->region->id, stack, place);
    }
    for (size_t id = 0; id <= causes->profile->regions.count; id++)
        ARRAY_SORT(causes->lines[id].lines, hottest_first);
}

static const struct function_frame *own_frame_of(struct call_stack stack) {
    const size_t place = stack_find_own(stack.locations, stack.depth);
    return place < stack.depth ? stack.locations[place]->own_frame
           : stack.depth       ? stack.locations[stack.depth - 1]->frames
                               : NULL;
}

static void add_wait(struct pool *pool, struct map *seen, wait_list *list,
                     const struct wait_cause *cause, struct wait_sum more) {
    const struct function_frame *own = own_frame_of(cause->stack),
                                *holders = own_frame_of(cause->holder_stack);
    const uintptr_t key[] = {(uintptr_t)list,
                             cause->kind,
                             (uintptr_t)cause->on,
                             own ? (uintptr_t)own->file : 0,
                             own ? own->line : 0,
                             cause->holder.tid != 0,
                             (uintptr_t)cause->holders_region,
                             holders ? (uintptr_t)holders->name : 0};
    struct wait_sum *sum = map_object(pool, seen, key, sizeof key, sizeof *sum);
    if (!sum->cause)
        ARRAY_PUSH(pool, *list, sum);
    if (!sum->cause || more.longest_ns > sum->longest_ns)
        *sum = (struct wait_sum){cause, sum->ns, more.longest_ns, more.at};
    sum->ns = add_capped(sum->ns, more.ns);
}

static int longest_first(const void *left, const void *right) {
    return COMPARE((*(struct wait_sum *const *)right)->ns, (*(struct wait_sum *const *)left)->ns);
}

typedef ARRAY(const struct wait_cause *) cause_list;

static void gather_waits(struct causes *causes) {
    struct pool *pool = &causes->stacks.pool;
    struct map seen = {0};
    for (size_t i = 0; i < causes->stacks.waits.count; i++) {
        const struct wait_cause *cause = causes->stacks.waits.items[i];
        for (const struct path *path = cause->origin.path; path; path = path->parent)
            if (is_first_of_region(cause->origin.path, path))
                add_wait(pool, &seen, &causes->waits[path->region->id], cause,
                         (struct wait_sum){NULL, cause->ns, cause->longest_ns, cause->longest_at});
        cause_list *of_thread = map_object(pool, &causes->waits_by_thread, &cause->origin.thread,
                                           sizeof(void *), sizeof *of_thread);
        ARRAY_PUSH(pool, *of_thread, cause);
    }
    for (size_t id = 0; id <= causes->profile->regions.count; id++)
        ARRAY_SORT(causes->waits[id], longest_first);
}

bool causes_load(struct causes *causes, struct profile *profile, perfregion_error *error) {
    *causes = (struct causes){profile, .sources.pool.quota = &profile->quota};
    if (!stacks_load(&causes->stacks, profile, error))
        return false;
    causes->lines =
        pool_alloc(&causes->stacks.pool, (profile->regions.count + 1) * sizeof *causes->lines);
    causes->waits =
        pool_alloc(&causes->stacks.pool, (profile->regions.count + 1) * sizeof *causes->waits);
    gather_lines(causes);
    gather_waits(causes);
    return true;
}

void causes_clear(struct causes *causes) {
    pool_clear(&causes->sources.pool);
    pool_clear(&causes->stacks.pool);
}

const char *causes_line_text(struct causes *causes, const struct hot_line *line) {
    const struct location *location = line->location;
    return source_line(&causes->sources, location->own_frame->file, location->own_frame->line,
                       location->built_ns, location->line_digest);
}

static uint64_t start_of(const struct profile_slow_call *call) {
    const struct process_clock *clock = &call->thread->process->clock;
    return clock_time_ns(clock, clock->monotonic_ns, call->start);
}

wait_list causes_of_call(struct causes *causes, const struct profile_slow_call *call) {
    const cause_list *of_thread = map_get(&causes->waits_by_thread, &call->thread, sizeof(void *));
    const uint64_t start = start_of(call), end = add_capped(start, call->ns);
    struct map seen = {0};
    wait_list list = {0};
    for (size_t i = 0; of_thread && i < of_thread->count; i++)
        for (size_t k = 0; k < of_thread->items[i]->sleeps.count; k++) {
            const struct seen_sleep *sleep = &of_thread->items[i]->sleeps.items[k];
            const uint64_t from = sleep->start > start ? sleep->start : start,
                           woken = add_capped(sleep->start, sleep->ns);
            const uint64_t ns = subtract_capped(woken < end ? woken : end, from);
            if (ns > sleep->ns / 2)
                add_wait(&causes->stacks.pool, &seen, &list, of_thread->items[i],
                         (struct wait_sum){NULL, ns, ns, from + ns / 2});
        }
    ARRAY_SORT(list, longest_first);
    return list;
}

const char *holder_tag(const struct wait_sum *wait) {
    for (size_t i = 0; i < wait->cause->sleeps.count; i++) {
        const struct seen_sleep *sleep = &wait->cause->sleeps.items[i];
        if (wait->at - sleep->start < sleep->ns)
            return sleep->holders_tag;
    }
    return NULL;
}
