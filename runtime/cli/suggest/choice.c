/* Starts with every function that has a fair share, and drops the one with the least time of its
 * own until few are left. That time then goes to its callers, so a function survives if it is hot
 * itself or has many small callees. One that only passes a call on does not. */
#include "cli/suggest/choice.h"

#include <string.h>

enum {
    MOST_FUNCTIONS = 10,
    LEAST_PERCENT = 2,
    GROWTH_TO_COME = 2,           /* of a share, while the program runs */
    LEAST_PERCENT_IF_INLINED = 10 /* since a region would undo the inlining */
};

/* The candidates in one stack, innermost first. */
struct candidate_stack {
    uint64_t count;
    candidate_list frames;
    ARRAY(const struct function_frame *) lines; /* of each */
};

struct chooser {
    struct stacks *stacks;
    struct map by_name, copies;
    candidate_list all;
    ARRAY(struct candidate_stack) list;
};

static struct candidate *candidate_of(struct chooser *chooser, const struct function_frame *frame) {
    struct pool *pool = &chooser->stacks->pool;
    struct candidate *candidate =
        map_object(pool, &chooser->by_name, frame->name, strlen(frame->name), sizeof *candidate);
    if (candidate->name)
        return candidate;
    candidate->name = frame->name;
    ARRAY_PUSH(pool, chooser->all, candidate);
    return candidate;
}

static void count_for_copy(struct chooser *chooser, struct candidate *candidate,
                           const struct location *location, struct definition definition,
                           uint64_t samples) {
    const uint64_t key[] = {(uintptr_t)candidate, definition.entry};
    uint64_t *total =
        map_object(&chooser->stacks->pool, &chooser->copies, key, sizeof key, sizeof *total);
    if ((*total += samples) < candidate->total_of_copy)
        return;
    candidate->total_of_copy = *total;
    candidate->definition = definition;
    candidate->location = location;
}

static void add_location(struct chooser *chooser, const struct stack *stack,
                         const struct location *location, struct candidate_stack *added) {
    for (size_t i = 0; i < location->frame_count; i++) {
        if (!*location->frames[i].name)
            continue;
        struct candidate *candidate = candidate_of(chooser, &location->frames[i]);
        ARRAY_PUSH(&chooser->stacks->pool, added->frames, candidate);
        ARRAY_PUSH(&chooser->stacks->pool, added->lines, &location->frames[i]);
        candidate->has_code_of_its_own |= i + 1 == location->frame_count;
        if (candidate->last_seen == stack) /* recursion */
            continue;
        candidate->last_seen = stack;
        candidate->total += stack->count;
        count_for_copy(chooser, candidate, location, definition_of(&location->frames[i]),
                       stack->count);
    }
}

static void add_stack(struct chooser *chooser, const struct stack *stack) {
    struct candidate_stack added = {.count = stack->count};
    for (size_t i = 0; i < stack->depth; i++)
        add_location(chooser, stack, stack->locations[i], &added);
    ARRAY_PUSH(&chooser->stacks->pool, chooser->list, added);
}

static bool reaches(const struct chooser *chooser, uint64_t samples, unsigned percent) {
    return 100 * samples >= percent * chooser->stacks->samples;
}

/* Where the user's code has debug information, a function without it is from a static library. */
static void choose_at_first(struct chooser *chooser, unsigned leeway, candidate_list *chosen) {
    bool knows_files = false;
    for (size_t i = 0; i < chooser->all.count; i++)
        knows_files |= *chooser->all.items[i]->definition.file != '\0';
    for (size_t i = 0; i < chooser->all.count; i++) {
        struct candidate *candidate = chooser->all.items[i];
        unsigned least = candidate->has_code_of_its_own ? LEAST_PERCENT : LEAST_PERCENT_IF_INLINED;
        candidate->is_chosen = reaches(chooser, leeway * candidate->total, least) &&
                               (*candidate->definition.file || !knows_files);
        if (candidate->is_chosen)
            ARRAY_PUSH(&chooser->stacks->pool, *chosen, candidate);
    }
}

static int most_self_first(const void *left, const void *right) {
    const struct candidate *a = *(struct candidate *const *)left;
    const struct candidate *b = *(struct candidate *const *)right;
    return a->self != b->self ? COMPARE(b->self, a->self) : strcmp(a->name, b->name);
}

static int most_total_first(const void *left, const void *right) {
    const struct candidate *a = *(struct candidate *const *)left;
    const struct candidate *b = *(struct candidate *const *)right;
    return a->total != b->total ? COMPARE(b->total, a->total) : strcmp(a->name, b->name);
}

static size_t innermost_chosen(const struct candidate_stack *stack) {
    size_t depth = 0;
    while (depth < stack->frames.count && !stack->frames.items[depth]->is_chosen)
        depth++;
    return depth;
}

static uint64_t *samples_at(struct pool *pool, struct map *lines,
                            const struct function_frame *frame) {
    const uintptr_t key[] = {(uintptr_t)frame->name, (uintptr_t)frame->file, frame->line};
    return map_object(pool, lines, key, sizeof key, sizeof(uint64_t));
}

static void find_hottest_lines(const struct chooser *chooser) {
    struct pool *pool = &chooser->stacks->pool;
    struct map lines = {0};
    for (const struct candidate_stack *stack = chooser->list.items;
         stack < chooser->list.items + chooser->list.count; stack++) {
        const size_t depth = innermost_chosen(stack);
        if (depth == stack->frames.count || !stack->lines.items[depth]->line)
            continue;
        struct candidate *owner = stack->frames.items[depth];
        const uint64_t samples = *samples_at(pool, &lines, stack->lines.items[depth]) +=
            stack->count;
        if (!owner->hottest || samples > *samples_at(pool, &lines, owner->hottest))
            owner->hottest = stack->lines.items[depth];
    }
}

static void rank(const struct chooser *chooser, candidate_list *chosen) {
    for (size_t i = 0; i < chosen->count; i++)
        chosen->items[i]->self = 0;
    for (size_t i = 0; i < chooser->list.count; i++) {
        const struct candidate_stack *stack = &chooser->list.items[i];
        const size_t depth = innermost_chosen(stack);
        if (depth < stack->frames.count)
            stack->frames.items[depth]->self += stack->count;
    }
    ARRAY_SORT(*chosen, most_self_first);
}

static void begin(struct chooser *chooser, unsigned leeway, candidate_list *candidates) {
    for (size_t i = 0; i < chooser->stacks->list.count; i++)
        add_stack(chooser, &chooser->stacks->list.items[i]);
    choose_at_first(chooser, leeway, candidates);
}

void list_candidates(struct stacks *stacks, candidate_list *candidates) {
    begin(&(struct chooser){.stacks = stacks}, GROWTH_TO_COME, candidates);
}

void choose_functions(struct stacks *stacks, const struct map *too_short, candidate_list *chosen,
                      candidate_list *left_out) {
    struct chooser chooser = {.stacks = stacks};
    candidate_list candidates = {0};
    begin(&chooser, 1, &candidates);
    for (size_t i = 0; i < candidates.count; i++) {
        struct candidate *candidate = candidates.items[i];
        candidate->is_chosen = !map_get(too_short, candidate->name, strlen(candidate->name));
        ARRAY_PUSH(&stacks->pool, *(candidate->is_chosen ? chosen : left_out), candidate);
    }
    ARRAY_SORT(*left_out, most_total_first);
    for (; chosen->count; chosen->count--) {
        rank(&chooser, chosen);
        struct candidate *least = chosen->items[chosen->count - 1];
        if (chosen->count <= MOST_FUNCTIONS && reaches(&chooser, least->self, LEAST_PERCENT))
            break;
        least->is_chosen = false;
    }
    find_hottest_lines(&chooser);
}
