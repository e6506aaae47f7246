/* Log-linear buckets: the middle of a bucket is within 1.6% of every value in it. */
#ifndef PERFREGION_FORMAT_HISTOGRAM_H
#define PERFREGION_FORMAT_HISTOGRAM_H

#include "format/records.h"

/* Octave 0 holds the values below HISTOGRAM_BUCKETS; each later one holds a power of two. */
static inline unsigned histogram_octave(uint64_t value) {
    return 59 - (unsigned)__builtin_clzll(value | (HISTOGRAM_BUCKETS - 1));
}

static inline unsigned histogram_bucket(uint64_t value, unsigned octave) {
    return (unsigned)(value >> (octave - (octave != 0))) % HISTOGRAM_BUCKETS;
}

static inline uint64_t histogram_bucket_width(unsigned octave) {
    return octave ? UINT64_C(1) << (octave - 1) : 1;
}

static inline uint64_t histogram_bucket_start(unsigned octave, unsigned bucket) {
    return ((octave ? HISTOGRAM_BUCKETS : 0) + bucket) * histogram_bucket_width(octave);
}

#endif
