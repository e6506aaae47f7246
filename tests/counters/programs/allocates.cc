/* Regions with known allocations, in C++ and, built with -x c, in C. */
#include "scenario.h"

#include <perfregion/counter.h>

#include <malloc.h>
#include <stdint.h>

#ifdef __cplusplus
#include <new>
#endif

/* Keeps the compiler from leaving an allocation out. */
static void *use(void *memory) {
    __asm__ volatile("" : "+r"(memory) : : "memory");
    return memory;
}

/* 9 allocations, of 5,110 bytes. */
static void allocate_in_every_way(void) {
    void *aligned = NULL;
    free(use(realloc(use(malloc(10)), 100)));
    free(use(calloc(20, 50)));
    free(use(reallocarray(use(NULL), 10, 100)));
    free(use(aligned_alloc(64, 640)));
    free(use(memalign(64, 360)));
    free(use(valloc(1000)));
    CHECK(posix_memalign(&aligned, 64, 995) == 0);
    free(use(aligned));
    free(use(strdup((const char *)use((void *)"four"))));
}

static void *allocate_often(void *unused) {
    PERFREGION_SCOPE("thread");
    for (int i = 0; i < 10000; i++)
        free(use(malloc(24)));
    return unused;
}

#ifdef __cplusplus
struct alignas(128) Wide {
    char bytes[128];
};

/* 8 allocations, of 1,064 bytes. */
static void use_every_operator() {
    delete static_cast<int *>(use(new int));
    delete static_cast<int *>(use(new (std::nothrow) int));
    delete[] static_cast<int *>(use(new int[4]));
    delete[] static_cast<int *>(use(new (std::nothrow) int[4]));
    delete static_cast<Wide *>(use(new Wide));
    delete static_cast<Wide *>(use(new (std::nothrow) Wide));
    delete[] static_cast<Wide *>(use(new Wide[3]));
    delete[] static_cast<Wide *>(use(new (std::nothrow) Wide[3]));
}

static bool huge_new_throws() {
    try {
        operator delete(use(operator new(reinterpret_cast<size_t>(use((void *)(SIZE_MAX / 4))))));
    } catch (const std::bad_alloc &) {
        return true;
    }
    return false;
}

extern "C" void allocate_in_cxx() {
    {
        PERFREGION_SCOPE("new");
        use_every_operator();
    }
    CHECK(huge_new_throws());
}
#else
#include <dlfcn.h>

/* LIBRARY, if given, is this file as C++. */
static void allocate_in_cxx(void) {
    if (arguments[0])
        ((void (*)(void))dlsym(dlopen(arguments[0], RTLD_NOW | RTLD_LOCAL), "allocate_in_cxx"))();
}
#endif

static void allocates(void) {
    pthread_t other = start_thread(allocate_often, NULL);
    {
        PERFREGION_SCOPE("parent");
        for (int i = 0; i < 100; i++) {
            PERFREGION_SCOPE("malloc");
            allocate_in_every_way();
        }
        PERFREGION_SCOPE("refused");
        CHECK(!use(malloc((size_t)use((void *)(SIZE_MAX / 4)))));
    }
    {
        PERFREGION_SCOPE("runtime");
        perfregion_end(perfregion_begin("a new name"));
        perfregion_counter_close(perfregion_counter_open("page-faults", NULL, NULL));
    }
    allocate_in_cxx();
    join_thread(other);
}

SCENARIO_MAIN(SCENARIO(allocates))
