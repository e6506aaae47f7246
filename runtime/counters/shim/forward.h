/* The library that is preloaded to count allocations passes each call on to whichever allocator the
 * program would have had. It stands alone, since libperfregion replaces nothing. */
#ifndef PERFREGION_COUNTERS_SHIM_FORWARD_H
#define PERFREGION_COUNTERS_SHIM_FORWARD_H

#include "base/compiler.h"
#include "counters/shim/shim.h"

#include <stddef.h>

#define EXPORTED __attribute__((visibility("default")))
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

extern HIDDEN THREAD_LOCAL struct allocation_counts thread_counts;

/* The definition that ours hides. NULL if there is none, or for dlsym's own allocations, which it
 * can do without. */
void *find_next(const char *name);

/* The counts once this allocation has succeeded. Taken beforehand, they leave out whatever else the
 * allocator calls on the way, as operator new calls malloc. */
static inline struct allocation_counts counts_with(size_t size) {
    return (struct allocation_counts){thread_counts.calls + 1, thread_counts.bytes + size};
}

#endif
