#include "base/block_pool.h"

#include "base/slab.h"

#include <pthread.h>

static struct block_pool {
    pthread_mutex_t lock; /* zeroed is unlocked */
    struct block_cache spare;
    struct slab memory;
} pool;

static size_t half_full(unsigned size_class) {
    return CACHED_BYTES_PER_CLASS / 2 / block_size(size_class);
}

bool block_cache_refill(struct block_cache *cache, unsigned size_class) {
    pthread_mutex_lock(&pool.lock);
    while (cache->lists[size_class].count <= half_full(size_class)) {
        void *block = block_cache_take(&pool.spare, size_class);
        if (!block && !(block = slab_take(&pool.memory, block_size(size_class))))
            break;
        block_cache_put(cache, size_class, block);
    }
    pthread_mutex_unlock(&pool.lock);
    return cache->lists[size_class].first;
}

static void give_back(struct block_cache *cache, bool all) {
    pthread_mutex_lock(&pool.lock);
    for (unsigned size_class = 0; size_class < BLOCK_CLASSES; size_class++)
        while (cache->lists[size_class].first &&
               (all || cache->lists[size_class].count > half_full(size_class)))
            block_cache_put(&pool.spare, size_class, block_cache_take(cache, size_class));
    pthread_mutex_unlock(&pool.lock);
}

void block_cache_trim(struct block_cache *cache) {
    give_back(cache, false);
}

void block_cache_empty(struct block_cache *cache) {
    give_back(cache, true);
}

void block_pool_forget(void) {
    pool = (struct block_pool){0};
}
