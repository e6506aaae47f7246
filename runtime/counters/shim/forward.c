#include "counters/shim/forward.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>

THREAD_LOCAL struct allocation_counts thread_counts;

EXPORTED struct allocation_counts *perfregion_private_allocation_counts(void) {
    return &thread_counts;
}

void *find_next(const char *name) {
    static THREAD_LOCAL volatile bool is_searching;
    if (is_searching)
        return NULL;
    const struct allocation_counts before = thread_counts;
    const int program_errno = errno;
    is_searching = true;
    void *next = dlsym(RTLD_NEXT, name);
    is_searching = false;
    if (!next)
        dlerror(); /* or the program would find our failure there */
    errno = program_errno;
    thread_counts = before;
    return next;
}
