/* A bounded wait, spent in short slices. A long gap between two slices counts as one slice, so a
 * job that was suspended as a whole does not wake up to find its time gone. */
#ifndef PERFREGION_OS_PATIENCE_H
#define PERFREGION_OS_PATIENCE_H

#include <stdbool.h>
#include <stdint.h>

enum { PATIENCE_SLICE_NS = 20 * 1000 * 1000 };

struct patience {
    int64_t left_ns;
    uint64_t last_ns; /* 0 until the first slice has ended */
};

static inline struct patience patience_of(int seconds) {
    return (struct patience){.left_ns = seconds * INT64_C(1000000000)};
}

/* Call after each slice. False once the time is spent. */
bool patience_lasts(struct patience *patience);

/* A slice of the shortest useful sleep, which is no cancellation point. */
bool patience_nap(struct patience *patience);

#endif
