#include "preload/heap/forward.h"

#define COUNTED(function, name, size)                                                              \
    EXPORTED allocator counted_##function __asm__(name);                                           \
    void *counted_##function(size_t first, size_t second, size_t third) {                          \
        return forward(next.function, size, first, second, third);                                 \
    }
#define COUNTED_OPERATOR(function, name) COUNTED(function, name, first)

COUNTED(calloc, "calloc", (first * second))
COUNTED(aligned_alloc, "aligned_alloc", second)
COUNTED(memalign, "memalign", second)
COUNTED(valloc, "valloc", first)
COUNTED(pvalloc, "pvalloc", first)
FOR_EACH_OPERATOR(COUNTED_OPERATOR)

/* A size of 0 frees the block, and any other failure leaves it. */
static void *resize(allocator *to, size_t size, bool frees, size_t first, size_t second,
                    size_t third) {
    if (LIKELY(!follower_is_on()))
        return forward(to, size, first, second, third);
    const struct taken_block old = follower_take((void *)first);
    void *memory = forward(to, size, first, second, third);
    if (!memory && !frees)
        follower_put_back(old);
    return memory;
}

EXPORTED void *realloc(void *block, size_t size) {
    return resize(next.realloc, size, !size, (size_t)block, size, 0);
}

EXPORTED void *reallocarray(void *block, size_t count, size_t size) {
    return resize(next.reallocarray, count * size, !count || !size, (size_t)block, count, size);
}

/* Apart, so that the wrappers have no registers to save. */
__attribute__((noinline)) static void *take_and_free(size_t first, size_t second, size_t third,
                                                     allocator *to) {
    follower_take((void *)first);
    return to(first, second, third);
}

#define FOLLOWED(function, name)                                                                   \
    EXPORTED allocator followed_##function __asm__(name);                                          \
    void *followed_##function(size_t first, size_t second, size_t third) {                         \
        if (UNLIKELY(follower_is_on()))                                                            \
            return take_and_free(first, second, third, next.function);                             \
        return next.function(first, second, third);                                                \
    }
FOR_EACH_FREER(FOLLOWED)

EXPORTED int posix_memalign(void **to, size_t alignment, size_t size) {
    const struct allocation_counts after = counts_with(size);
    const int failure = (int)(intptr_t)next.posix_memalign((size_t)to, alignment, size);
    if (!failure)
        thread_counts = after;
    if (!failure && *to && follower_is_on())
        follower_add(*to, size);
    return failure;
}

__attribute__((noinline)) static void *allocate_with_care(size_t size) {
    return forward(next.malloc, size, size, 0, 0);
}

/* The commonest is counted beforehand, so that it can end in a jump. Only a large request is likely
 * to be refused. */
EXPORTED void *malloc(size_t size) {
    enum { LARGE = 1 << 17 };
    if (UNLIKELY(size >= LARGE || follower_is_on()))
        return allocate_with_care(size);
    thread_counts = counts_with(size);
    return next.malloc(size, 0, 0);
}
