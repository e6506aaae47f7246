/* --trace-last: the trace goes to files of its own, one for each stretch of that length, and all
 * but the newest two are removed. Safe in a signal handler. */
#ifndef PERFREGION_STORAGE_TRACE_WINDOW_H
#define PERFREGION_STORAGE_TRACE_WINDOW_H

#include <stdint.h>

/* All but the first three start zeroed. */
struct trace_window {
    const char *directory;
    int pid;
    uint64_t process_nonce;
    uint64_t newest, began_ns; /* the number of the newest file, and when it was made */
};

/* The file to append to now, which the caller closes; or -1 with errno. */
int trace_window_open(struct trace_window *window, uint64_t length_ns);

#endif
