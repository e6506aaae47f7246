/* What the library that counts allocations offers to libperfregion, which looks for it by name. */
#ifndef PERFREGION_COUNTERS_SHIM_SHIM_H
#define PERFREGION_COUNTERS_SHIM_SHIM_H

#include <stdint.h>

#define ALLOCATIONS_LIBRARY "libperfregion-allocations.so"
#define ALLOCATION_COUNTS_FINDER "perfregion_private_allocation_counts"

/* Of the allocations that succeeded, and the bytes that they asked for. */
struct allocation_counts {
    uint64_t calls, bytes;
};

/* Gives the calling thread's. */
typedef struct allocation_counts *allocation_counts_finder(void);

#endif
