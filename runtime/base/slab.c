#include "base/slab.h"

#include "base/memory.h"

#include <string.h>

enum { BLOCK_SIZE = 256 * 1024, ALIGNMENT = 16 };

struct slab_block {
    _Alignas(ALIGNMENT) struct slab_block *older;
    size_t size;
};

static struct memory_spares spare_blocks;

void *slab_take(struct slab *slab, size_t size) {
    size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (!slab->newest || slab->used + size > slab->newest->size) {
        size_t block_size = sizeof(struct slab_block) + size;
        if (block_size < BLOCK_SIZE)
            block_size = BLOCK_SIZE;
        struct slab_block *block =
            memory_map_spare(block_size == BLOCK_SIZE ? &spare_blocks : NULL, block_size);
        if (!block)
            return NULL;
        *block = (struct slab_block){slab->newest, block_size};
        *slab = (struct slab){block, sizeof *block};
    }
    void *memory = (char *)slab->newest + slab->used;
    slab->used += size;
    memory_prefault(memory, size);
    return memory;
}

char *slab_copy_text(struct slab *slab, const char *text, size_t length) {
    char *copy = slab_take(slab, length + 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

void slab_release(struct slab *slab) {
    if (slab->newest && !slab->newest->older && slab->newest->size == BLOCK_SIZE) {
        memory_keep_spare(&spare_blocks, slab->newest, BLOCK_SIZE, slab->used);
        slab->newest = NULL;
    }
    while (slab->newest) {
        struct slab_block *block = slab->newest;
        slab->newest = block->older;
        memory_unmap(block, block->size);
    }
}
