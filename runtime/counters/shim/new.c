/* C++'s operators new and delete, by their mangled names: jemalloc's and tcmalloc's skip malloc.
 *
 * A C program that opens a C++ library with RTLD_LOCAL has no operators for ours to pass on to.
 * Then all of them use malloc and free, which is why delete has to be here too. */
#include "counters/shim/forward.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>

#if __SIZEOF_SIZE_T__ == 8
#define MANGLED(before, after) before "m" after
#else
#define MANGLED(before, after) before "j" after
#endif
#define NOTHROW "RKSt9nothrow_t"
#define ALIGNED "St11align_val_t"

/* Each operator takes up to three words, and ignores those that it is given beyond its own. */
typedef void *allocator(size_t size, size_t second, size_t third);
typedef void releaser(void *memory, size_t second, size_t third);

static void *allocate_plainly(size_t size, size_t second, size_t third) {
    (void)second, (void)third;
    return malloc(size ? size : 1);
}

static void *allocate_aligned(size_t size, size_t alignment, size_t third) {
    (void)third;
    return memalign(alignment, size ? size : 1);
}

static void release_plainly(void *memory, size_t second, size_t third) {
    (void)second, (void)third;
    free(memory);
}

static atomic_bool has_no_operators;

COLD static void *choose(void *_Atomic *chosen, const char *name, void *otherwise) {
    void *next = has_no_operators ? NULL : find_next(name);
    if (!next && !has_no_operators)
        has_no_operators = !find_next(MANGLED("_Znw", ""));
    next = next ? next : otherwise;
    *chosen = next;
    return next;
}

/* Only a real operator can call the new-handler and throw: the one that the caller would have had.
 */
COLD static void *fail_as_usual(const void *caller, const char *name, size_t size, size_t second,
                                size_t third) {
    Dl_info place;
    void *library =
        dladdr(caller, &place) ? dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    allocator *real = library ? dlsym(library, name) : NULL;
    return real ? real(size, second, third) : NULL;
}

#define NEW(function, name, otherwise)                                                             \
    EXPORTED allocator function __asm__(name);                                                     \
    void *function(size_t size, size_t second, size_t third) {                                     \
        static void *_Atomic chosen;                                                               \
        allocator *next = chosen;                                                                  \
        next = LIKELY(next) ? next : choose(&chosen, name, otherwise);                             \
        const struct allocation_counts after = counts_with(size);                                  \
        void *memory = next(size, second, third);                                                  \
        if (UNLIKELY(!memory) && has_no_operators)                                                 \
            memory = fail_as_usual(__builtin_return_address(0), name, size, second, third);        \
        if (LIKELY(memory))                                                                        \
            thread_counts = after;                                                                 \
        return memory;                                                                             \
    }

#define DELETE(function, name)                                                                     \
    EXPORTED releaser function __asm__(name);                                                      \
    void function(void *memory, size_t second, size_t third) {                                     \
        static void *_Atomic chosen;                                                               \
        releaser *next = chosen;                                                                   \
        next = LIKELY(next) ? next : choose(&chosen, name, release_plainly);                       \
        next(memory, second, third);                                                               \
    }

#define OPERATORS(kind, new_name, delete_name)                                                     \
    NEW(new_##kind, MANGLED(new_name, ""), allocate_plainly)                                       \
    NEW(new_##kind##_nothrow, MANGLED(new_name, NOTHROW), allocate_plainly)                        \
    NEW(new_##kind##_aligned, MANGLED(new_name, ALIGNED), allocate_aligned)                        \
    NEW(new_##kind##_aligned_nothrow, MANGLED(new_name, ALIGNED NOTHROW), allocate_aligned)        \
    DELETE(delete_##kind, delete_name)                                                             \
    DELETE(delete_##kind##_nothrow, delete_name NOTHROW)                                           \
    DELETE(delete_##kind##_sized, MANGLED(delete_name, ""))                                        \
    DELETE(delete_##kind##_aligned, delete_name ALIGNED)                                           \
    DELETE(delete_##kind##_aligned_nothrow, delete_name ALIGNED NOTHROW)                           \
    DELETE(delete_##kind##_sized_aligned, MANGLED(delete_name, ALIGNED))

OPERATORS(object, "_Znw", "_ZdlPv")
OPERATORS(array, "_Zna", "_ZdaPv")
