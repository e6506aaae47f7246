/* Many small allocations that are released together. Safe in a signal handler; not thread-safe. */
#ifndef PERFREGION_BASE_SLAB_H
#define PERFREGION_BASE_SLAB_H

#include <stddef.h>

/* Starts zeroed. */
struct slab {
    struct slab_block *newest;
    size_t used;
};

/* Zeroed, prefaulted and aligned to 16. NULL if there is no memory. */
void *slab_take(struct slab *slab, size_t size);

/* The first `length` bytes of `text`, and a NUL. */
char *slab_copy_text(struct slab *slab, const char *text, size_t length);

void slab_release(struct slab *slab);

#endif
