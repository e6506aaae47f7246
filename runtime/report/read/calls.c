/* Calls that did not simply begin and end: those that moved between threads, and those that
 * overlapped. */
#include "report/read/assemble.h"

#include "report/util/units.h"

/* Of one path in one process: the calls that were suspended, and not resumed. */
struct stranded {
    int64_t calls, outermost_calls;
};

static uint64_t take_stranded(int64_t *stranded, int64_t moved) {
    const int64_t taken = moved >= 0 || *stranded <= 0 ? 0
                          : *stranded < -moved         ? *stranded
                                                       : -moved;
    *stranded -= taken;
    return (uint64_t)taken;
}

/* Finds each node's balance, in the order of the nodes. */
static bool find_balances(struct pool *pool, struct map *paths, struct map *by_node,
                          const struct profile_thread *thread) {
    for (size_t i = 0; i < thread->nodes.count; i++) {
        const struct profile_node *node = thread->nodes.items[i];
        const void *key[] = {map_get(by_node, &node->parent, sizeof(void *)), node->region};
        struct stranded *stranded = map_object(pool, paths, key, sizeof key, sizeof *stranded);
        if (!stranded || !map_put(pool, by_node, &node, sizeof(void *), stranded))
            return false;
        stranded->calls -= node->moved_calls;
        stranded->outermost_calls -= node->moved_outermost_calls;
    }
    return true;
}

bool assemble_moves(struct profile_process *process, struct pool *scratch) {
    bool any = false;
    for (size_t i = 0; i < process->threads.count; i++)
        for (size_t k = 0; k < process->threads.items[i]->nodes.count; k++)
            any |= process->threads.items[i]->nodes.items[k]->moved_calls != 0;
    struct map paths = {0}, by_node = {0};
    for (size_t i = 0; any && i < process->threads.count; i++)
        if (!find_balances(scratch, &paths, &by_node, process->threads.items[i]))
            return false;
    for (size_t i = 0; any && i < process->threads.count; i++)
        for (size_t k = 0; k < process->threads.items[i]->nodes.count; k++) {
            struct profile_node *node = process->threads.items[i]->nodes.items[k];
            struct stranded *stranded = map_get(&by_node, &node, sizeof(void *));
            const uint64_t calls = take_stranded(&stranded->calls, node->moved_calls);
            node->calls = add_capped(node->calls, calls);
            node->abandoned = add_capped(node->abandoned, calls);
            node->outermost_calls =
                add_capped(node->outermost_calls,
                           take_stranded(&stranded->outermost_calls, node->moved_outermost_calls));
        }
    return true;
}

void assemble_overlaps(struct profile *profile) {
    for (size_t i = 0; i < profile->threads.count; i++)
        for (size_t k = 0; k < profile->threads.items[i]->nodes.count; k++) {
            struct profile_node *node = profile->threads.items[i]->nodes.items[k];
            if (!(node->region->overlaps & NODE_CUT_SHORT))
                continue;
            node->timed_calls = node->closed_calls = node->slot_count = 0;
            node->total_ns = node->self_ns = node->max_ns = node->busy_ns = node->suspended_ns = 0;
            node->rough_self_ns = 0;
            node->min_ns = UINT64_MAX;
            ((struct profile_region *)node->region)->slowest.count = 0;
            node->durations = (struct durations){0};
        }
}
