/* A bounded wait, spent in short slices. A long gap between two slices counts as one slice, so a
 * job that was suspended as a whole does not wake up to find its time gone. */
#ifndef PERFREGION_BASE_TIMEOUT_H
#define PERFREGION_BASE_TIMEOUT_H

#include <stdbool.h>
#include <stdint.h>

enum { TIMEOUT_SLICE_NS = 20 * 1000 * 1000 };

struct timeout {
    int64_t left_ns;
    uint64_t last_ns; /* 0 until the first slice has ended */
};

static inline struct timeout timeout_of(int seconds) {
    return (struct timeout){.left_ns = seconds * INT64_C(1000000000)};
}

/* Call after each slice. False once the time is spent. */
bool timeout_remains(struct timeout *timeout);

/* A slice of the shortest useful sleep, which is no cancellation point. */
bool timeout_nap(struct timeout *timeout);

#endif
