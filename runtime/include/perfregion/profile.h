/* Profiles written by the program itself, with no launcher and no environment. Link with
 * -lperfregion-profile. With -DPERFREGION_OFF all of it compiles to nothing and no library is
 * needed.
 *
 *     perfregion_profiler *profiler = perfregion_profiler_start(NULL, &error);
 *     work();
 *     perfregion_profiler_stop(profiler, "profiles/work", &error);
 *
 * Every function here is thread-safe and keeps errno. None may be called in a signal handler. */
#ifndef PERFREGION_PROFILE_H
#define PERFREGION_PROFILE_H

#include "perfregion.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct perfregion_profiler perfregion_profiler;

enum perfregion_output {
    PERFREGION_OUTPUT_FLAMEGRAPH = 1, /* flamegraph.svg */
    PERFREGION_OUTPUT_PPROF = 2,      /* profile.pb */
    PERFREGION_OUTPUT_FOLDED = 4      /* stacks.folded */
};

enum perfregion_direction { PERFREGION_ROOT_AT_BOTTOM = 0, PERFREGION_ROOT_AT_TOP = 1 };

/* A field left at zero has its default. The strings are copied. */
typedef struct {
    size_t size;        /* sizeof this struct */
    unsigned frequency; /* samples per second of each thread's CPU time; default 997 */
    unsigned outputs;   /* perfregion_output bits; default flame graph and pprof */
    /* Comma-separated shell patterns for the file names of libraries, such as "libc.so*". Their
     * frames are left out, so their time goes to their callers. */
    const char *exclude_libraries;
    const char *title; /* of the flame graph */
    unsigned width;    /* of the flame graph, in pixels; default 1200 */
    int direction;     /* a perfregion_direction */
} perfregion_profiler_options;

typedef struct {
    size_t size; /* sizeof this struct */
    /* Memory for calls that are not yet written: 24 bytes each, handed to threads 8 KiB at a time.
     * Past it, calls are dropped and counted. Default 64 MiB. */
    size_t buffer_bytes;
} perfregion_trace_options;

#ifndef PERFREGION_OFF

/* From now on, keeps each call of a region on any thread. `options` may be NULL. Fails with
 * PERFREGION_ERROR_BUSY if the trace is running already. */
PERFREGION_API int perfregion_trace_start(const perfregion_trace_options *options,
                                          perfregion_error *error);

/* Calls that have finished stay, for perfregion_trace_write. */
PERFREGION_API void perfregion_trace_stop(void);

/* Writes the calls that finished since the last write, as Chrome trace JSON, while other threads
 * keep running. If it fails, they are kept for the next write. */
PERFREGION_API int perfregion_trace_write(const char *path, perfregion_error *error);

/* Samples every thread of this process, those that start later too, inside regions or not.
 * `options` may be NULL. */
PERFREGION_API perfregion_profiler *
perfregion_profiler_start(const perfregion_profiler_options *options, perfregion_error *error);

/* Makes `directory` and its parents and writes the outputs there, replacing earlier ones. With a
 * NULL directory the samples are thrown away. Frees the profiler even on failure, except in a
 * forked child. */
PERFREGION_API int perfregion_profiler_stop(perfregion_profiler *profiler, const char *directory,
                                            perfregion_error *error);

#else

PERFREGION_INLINE_ int perfregion_trace_start(const perfregion_trace_options *options,
                                              perfregion_error *error) {
    (void)options, (void)error;
    return 0;
}
PERFREGION_INLINE_ void perfregion_trace_stop(void) {}
PERFREGION_INLINE_ int perfregion_trace_write(const char *path, perfregion_error *error) {
    (void)path, (void)error;
    return 0;
}

PERFREGION_INLINE_ perfregion_profiler *
perfregion_profiler_start(const perfregion_profiler_options *options, perfregion_error *error) {
    (void)options, (void)error;
    return (perfregion_profiler *)sizeof(void *); /* not NULL, which would mean failure */
}
PERFREGION_INLINE_ int perfregion_profiler_stop(perfregion_profiler *profiler,
                                                const char *directory, perfregion_error *error) {
    (void)profiler, (void)directory, (void)error;
    return 0;
}

#endif

#ifdef __cplusplus
}
#endif

#endif
