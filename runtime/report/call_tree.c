#include "report/call_tree.h"

#include <string.h>

struct tree_builder {
    struct stacks *stacks;
    struct map calls;
    struct call *at; /* NULL once memory has run out */
    uint64_t count;
    ARRAY(const struct path *) regions;
};

/* `name` is from stacks_string. */
static void descend(struct tree_builder *builder, const char *name, enum call_kind kind,
                    bool inlined) {
    struct pool *pool = &builder->stacks->pool;
    struct call *parent = builder->at;
    if (!parent)
        return;
    const uintptr_t key[] = {(uintptr_t)parent, (uintptr_t)name, kind == CALL_REGION};
    struct call *call = map_object(pool, &builder->calls, key, sizeof key, sizeof *call);
    if (call && !call->name) {
        *call = (struct call){parent, name, kind, inlined, .depth = parent->depth + 1};
        if (!ARRAY_PUSH(pool, parent->children, call))
            call = NULL;
    }
    if (call) {
        call->inlined &= inlined;
        call->total += builder->count;
    }
    builder->at = call;
}

static void descend_regions(struct tree_builder *builder, const struct path *path) {
    builder->regions.count = 0;
    for (; path; path = path->parent)
        if (!ARRAY_PUSH(&builder->stacks->pool, builder->regions, path))
            builder->at = NULL;
    for (size_t i = builder->regions.count; i-- > 0;)
        descend(builder, stacks_region_name(builder->stacks, builder->regions.items[i]->region),
                CALL_REGION, false);
}

static bool add_stack(struct tree_builder *builder, struct call *root, const struct stack *stack) {
    builder->at = root;
    builder->count = stack->count;
    root->total += stack->count;
    descend_regions(builder, stack->origin.path);
    if (stack->flags & SAMPLE_CUT)
        descend(builder, stacks_string(builder->stacks, CUT_FRAME), CALL_CUT, false);
    for (size_t i = stack->depth; i-- > 0;) {
        const struct location *location = stack->locations[i];
        for (size_t k = location->frame_count; k-- > 0;)
            descend(builder, location->frames[k].name,
                    location->in_library ? CALL_LIBRARY : CALL_PROGRAM,
                    k + 1 < location->frame_count);
    }
    if (stack->flags & SAMPLE_IN_KERNEL)
        descend(builder, stacks_string(builder->stacks, KERNEL_FRAME), CALL_KERNEL, false);
    if (builder->at)
        builder->at->self += stack->count;
    return builder->at != NULL;
}

static int by_name(const void *left, const void *right) {
    const struct call *a = *(struct call *const *)left, *b = *(struct call *const *)right;
    return a->name != b->name ? strcmp(a->name, b->name) : COMPARE(a->kind, b->kind);
}

/* With no recursion, since a tree can be very deep. */
bool call_tree_list(call_list *calls, struct pool *pool, struct call *root) {
    call_list waiting = {0};
    bool fits = ARRAY_PUSH(pool, waiting, root);
    while (fits && waiting.count) {
        struct call *call = waiting.items[--waiting.count];
        fits = ARRAY_PUSH(pool, *calls, call);
        ARRAY_SORT(call->children, by_name);
        uint64_t end = call->start + call->total - call->self;
        for (size_t i = call->children.count; fits && i-- > 0;) {
            struct call *child = call->children.items[i];
            child->start = end -= child->total;
            fits = ARRAY_PUSH(pool, waiting, child);
        }
    }
    return fits;
}

bool call_tree_build(call_list *calls, struct stacks *stacks) {
    *calls = (call_list){0};
    struct tree_builder builder = {.stacks = stacks};
    struct call *root = POOL_NEW(&stacks->pool, struct call);
    if (!root)
        return false;
    root->name = "all";
    for (size_t i = 0; i < stacks->list.count; i++)
        if (!add_stack(&builder, root, &stacks->list.items[i]))
            return false;
    return !stacks->out_of_memory && call_tree_list(calls, &stacks->pool, root);
}
