#include "report/util/pool.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Small requests are cut from chunks; a large one has a block to itself. */
enum { LARGE = 1024, FIRST_CHUNK = 4096, LARGEST_CHUNK = 256 * 1024, ALIGNMENT = 8 };

struct pool_block {
    alignas(max_align_t) struct pool_block *next;
    struct pool_block *previous;
    size_t size;
};

static void *add_block(struct pool *pool, size_t size) {
    struct budget *budget = pool->budget;
    size_t room = budget->limit - budget->used;
    if (size > room || room - size < sizeof(struct pool_block)) {
        budget->exceeded = true;
        return NULL;
    }
    struct pool_block *block = calloc(1, sizeof *block + size);
    if (!block)
        return NULL;
    block->size = sizeof *block + size;
    block->next = pool->blocks;
    if (block->next)
        block->next->previous = block;
    pool->blocks = block;
    budget->used += block->size;
    return block + 1;
}

static bool add_chunk(struct pool *pool) {
    size_t size = pool->next_chunk_size ? pool->next_chunk_size : FIRST_CHUNK;
    char *chunk = add_block(pool, size);
    if (!chunk)
        return false;
    pool->spare = chunk;
    pool->spare_size = size;
    pool->next_chunk_size = size < LARGEST_CHUNK ? 2 * size : size;
    return true;
}

void *pool_alloc(struct pool *pool, size_t size) {
    if (size >= LARGE)
        return add_block(pool, size);
    size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (size >= pool->spare_size && !add_chunk(pool))
        return NULL;
    void *memory = pool->spare;
    pool->spare += size;
    pool->spare_size -= size;
    return memory;
}

void *pool_copy(struct pool *pool, const void *data, size_t size) {
    void *copy = pool_alloc(pool, size);
    return copy && size ? memcpy(copy, data, size) : copy;
}

char *pool_string(struct pool *pool, const char *text) {
    return pool_copy(pool, text, strlen(text) + 1);
}

char *pool_printf(struct pool *pool, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = length < 0 ? NULL : pool_alloc(pool, (size_t)length + 1);
    if (!text)
        return NULL;
    va_start(arguments, format);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}

static void remove_block(struct pool *pool, struct pool_block *block) {
    if (block == pool->blocks)
        pool->blocks = block->next;
    else
        block->previous->next = block->next;
    if (block->next)
        block->next->previous = block->previous;
    pool->budget->used -= block->size;
    free(block);
}

void pool_discard(struct pool *pool, void *memory, size_t size) {
    if (memory && size >= LARGE)
        remove_block(pool, (struct pool_block *)memory - 1);
}

void pool_clear(struct pool *pool) {
    while (pool->blocks)
        remove_block(pool, pool->blocks);
    *pool = (struct pool){.budget = pool->budget};
}
