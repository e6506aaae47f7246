/* The C library's ways to allocate. Nothing is counted of free, so it is left alone. */
#include "counters/shim/forward.h"

#include <errno.h>

/* Defines next_NAME, which finds the real function on its first call. */
#define NEXT(result, name, parameters, arguments, failure)                                         \
    static result find_##name parameters;                                                          \
    static __typeof__(find_##name) *_Atomic next_##name = find_##name;                             \
    static result find_##name parameters {                                                         \
        __typeof__(find_##name) *next = find_next(#name);                                          \
        if (!next)                                                                                 \
            return failure;                                                                        \
        next_##name = next;                                                                        \
        return next arguments;                                                                     \
    }

#define COUNTED(name, parameters, arguments, size)                                                 \
    NEXT(void *, name, parameters, arguments, NULL)                                                \
    EXPORTED void *name parameters {                                                               \
        const struct allocation_counts after = counts_with(size);                                  \
        void *memory = next_##name arguments;                                                      \
        if (LIKELY(memory))                                                                        \
            thread_counts = after;                                                                 \
        return memory;                                                                             \
    }

/* clang-format off */
COUNTED(calloc, (size_t count, size_t size), (count, size), count * size)
COUNTED(realloc, (void *old, size_t size), (old, size), size)
COUNTED(reallocarray, (void *old, size_t count, size_t size), (old, count, size), count * size)
COUNTED(aligned_alloc, (size_t alignment, size_t size), (alignment, size), size)
COUNTED(memalign, (size_t alignment, size_t size), (alignment, size), size)
COUNTED(valloc, (size_t size), (size), size)
COUNTED(pvalloc, (size_t size), (size), size)
NEXT(void *, malloc, (size_t size), (size), NULL)
NEXT(int, posix_memalign, (void **to, size_t alignment, size_t size), (to, alignment, size), ENOMEM)
/* clang-format on */

EXPORTED int posix_memalign(void **to, size_t alignment, size_t size) {
    const struct allocation_counts after = counts_with(size);
    const int failure = next_posix_memalign(to, alignment, size);
    if (!failure)
        thread_counts = after;
    return failure;
}

COLD static void *allocate_much(size_t size) {
    void *memory = next_malloc(size);
    if (memory)
        thread_counts = counts_with(size);
    return memory;
}

/* The commonest is counted beforehand, so that it can end in a jump. Only a large request is likely
 * to be refused. */
EXPORTED void *malloc(size_t size) {
    enum { LARGE = 1 << 17 };
    if (UNLIKELY(size >= LARGE))
        return allocate_much(size);
    thread_counts = counts_with(size);
    return next_malloc(size);
}
