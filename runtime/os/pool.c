#include "os/pool.h"

#include "os/memory.h"

#include <string.h>

enum { BLOCK_SIZE = 256 * 1024, ALIGNMENT = 16 };

struct pool_block {
    _Alignas(ALIGNMENT) struct pool_block *older;
    size_t size;
};

void *pool_take(struct pool *pool, size_t size) {
    size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (!pool->newest || pool->used + size > pool->newest->size) {
        size_t block_size = sizeof(struct pool_block) + size;
        if (block_size < BLOCK_SIZE)
            block_size = BLOCK_SIZE;
        struct pool_block *block = memory_map(block_size);
        if (!block)
            return NULL;
        *block = (struct pool_block){pool->newest, block_size};
        *pool = (struct pool){block, sizeof *block};
    }
    void *memory = (char *)pool->newest + pool->used;
    pool->used += size;
    memory_prefault(memory, size);
    return memory;
}

char *pool_copy_text(struct pool *pool, const char *text, size_t length) {
    char *copy = pool_take(pool, length + 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

void pool_release(struct pool *pool) {
    while (pool->newest) {
        struct pool_block *block = pool->newest;
        pool->newest = block->older;
        memory_unmap(block, block->size);
    }
}
