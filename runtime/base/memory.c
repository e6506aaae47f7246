#include "base/memory.h"

#include <stdint.h>
#include <sys/mman.h>

enum { SMALLEST_PAGE = 4096 };

void *memory_map(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    /* A huge page would turn each sparse table into megabytes. */
    madvise(memory, size, MADV_NOHUGEPAGE);
    return memory;
}

void memory_unmap(void *memory, size_t size) {
    if (memory)
        munmap(memory, size);
}

void memory_prefault(void *memory, size_t size) {
    uintptr_t end = (uintptr_t)memory + size;
    for (uintptr_t at = (uintptr_t)memory; at < end; at = (at | (SMALLEST_PAGE - 1)) + 1)
        __atomic_fetch_or((volatile char *)at, 0, __ATOMIC_RELAXED);
}
