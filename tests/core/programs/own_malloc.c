/* An allocator with a region inside its lock, which a constructor uses before ours has run. */
#include "scenario.h"

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void *malloc(size_t size) {
    pthread_mutex_lock(&lock);
    void *memory;
    {
        PERFREGION_SCOPE("malloc");
        memory = __libc_malloc(size);
    }
    pthread_mutex_unlock(&lock);
    return memory;
}

void *calloc(size_t nmemb, size_t size) {
    pthread_mutex_lock(&lock);
    void *memory;
    {
        PERFREGION_SCOPE("calloc");
        memory = __libc_calloc(nmemb, size);
    }
    pthread_mutex_unlock(&lock);
    return memory;
}

static void *allocate(void *unused) {
    for (int i = 0; i < 100; i++) {
        PERFREGION_SCOPE("allocate");
        void *volatile memory = malloc(64);
        inside();
        free(memory);
    }
    return unused;
}

static void allocates(void) {
    pthread_t thread = start_thread(allocate, NULL);
    allocate(NULL);
    join_thread(thread);
}

SCENARIO_MAIN(SCENARIO(allocates))
