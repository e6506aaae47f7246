/* Many small allocations that are released together. Safe in a signal handler; not thread-safe. */
#ifndef PERFREGION_OS_POOL_H
#define PERFREGION_OS_POOL_H

#include <stddef.h>

/* Starts zeroed. */
struct pool {
    struct pool_block *newest;
    size_t used;
};

/* Zeroed, prefaulted and aligned to 16. NULL if there is no memory. */
void *pool_take(struct pool *pool, size_t size);

/* The first `length` bytes of `text`, and a NUL. */
char *pool_copy_text(struct pool *pool, const char *text, size_t length);

void pool_release(struct pool *pool);

#endif
