#include "core/paths.h"

#include "base/memory.h"
#include "core/profile.h"

enum { BUCKET_COUNT = 1 << 14 };

/* A path never changes once it has a number. */
static struct path_table {
    uint32_t count;
    uint32_t buckets[BUCKET_COUNT];
    struct shared_path {
        uint32_t parent, region, depth, next_in_bucket;
    } paths[PATH_UNKNOWN];
} * table;

/* Under the lock. */
static uint32_t number_of(uint32_t parent, uint32_t region) {
    if (parent == PATH_UNKNOWN || (!table && !(table = memory_map(sizeof *table))))
        return PATH_UNKNOWN;
    uint32_t *bucket = &table->buckets[(parent * 31 + region) % BUCKET_COUNT];
    for (uint32_t path = *bucket; path; path = table->paths[path].next_in_bucket)
        if (table->paths[path].parent == parent && table->paths[path].region == region)
            return path;
    if (table->count + 1 == PATH_UNKNOWN)
        return PATH_UNKNOWN;
    const uint32_t path = ++table->count;
    table->paths[path] =
        (struct shared_path){parent, region, table->paths[parent].depth + 1, *bucket};
    atomic_thread_fence(memory_order_release); /* another thread can fork at any moment */
    return *bucket = path;
}

/* Both go from the top down without recursion, since a fiber's stack can be small. */

void paths_share(struct node *node) {
    process_lock();
    while (!node->shared_path) {
        struct node *first = node;
        while (first->parent->parent && !first->parent->shared_path)
            first = first->parent;
        first->shared_path = number_of(first->parent->shared_path, first->region);
    }
    process_unlock();
}

bool paths_add_node(struct thread *thread, uint32_t path) {
    struct thread_statistics *statistics = &thread->statistics;
    struct node *node = statistics->root;
    while (node->shared_path != path) {
        uint32_t next = path;
        while (table->paths[next].depth > node->depth + 1)
            next = table->paths[next].parent;
        if (!(node = profile_find_child(thread, node, table->paths[next].region)))
            return false;
        node->shared_path = next;
    }
    return statistics_add_shared(statistics, node);
}
