/* Blocks of memory that any thread may take and any other give back. Each thread keeps a few in a
 * cache, so that it seldom needs the pool's lock. Nothing goes back to the kernel. */
#ifndef PERFREGION_BASE_BLOCK_POOL_H
#define PERFREGION_BASE_BLOCK_POOL_H

#include <stdbool.h>
#include <stddef.h>

/* A block of class N has SMALLEST_BLOCK << N bytes. While it is free, its first word is in use. */
enum { SMALLEST_BLOCK = 128, BLOCK_CLASSES = 15, CACHED_BYTES_PER_CLASS = 16 * 1024 };

struct block_list {
    void *first;
    size_t count;
};

/* Starts zeroed. */
struct block_cache {
    struct block_list lists[BLOCK_CLASSES];
};

static inline size_t block_size(unsigned size_class) {
    return (size_t)SMALLEST_BLOCK << size_class;
}

static inline unsigned block_class(size_t size) {
    unsigned size_class = 0;
    while (block_size(size_class) < size)
        size_class++;
    return size_class;
}

/* NULL if the cache has none. */
static inline void *block_cache_take(struct block_cache *cache, unsigned size_class) {
    struct block_list *list = &cache->lists[size_class];
    void **block = list->first;
    if (block) {
        list->first = *block;
        list->count--;
    }
    return block;
}

/* False if the cache now holds too many. */
static inline bool block_cache_put(struct block_cache *cache, unsigned size_class, void *block) {
    struct block_list *list = &cache->lists[size_class];
    *(void **)block = list->first;
    list->first = block;
    return list->count++ * block_size(size_class) < CACHED_BYTES_PER_CLASS;
}

/* The rest needs signals blocked. */

/* Half fills the cache, with memory that is already touched. False if there is none at all. */
bool block_cache_refill(struct block_cache *cache, unsigned size_class);

/* Gives the pool what is over half of the cache's room, or all. */
void block_cache_trim(struct block_cache *cache);
void block_cache_empty(struct block_cache *cache);

/* In a new child. */
void block_pool_forget(void);

#endif
