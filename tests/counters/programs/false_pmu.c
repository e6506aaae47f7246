/* Preloaded, it gives any machine hardware events. The real kernel counts them, and they are read
 * by system call; but what it counts is page faults. */
#define _GNU_SOURCE
#include "own_syscall.h"

#include <linux/perf_event.h>

static void before_syscall(long number, long words[6]) {
    static __thread struct perf_event_attr attr __attribute__((tls_model("initial-exec")));
    if (number != SYS_perf_event_open || !words[0])
        return;
    attr = *(const struct perf_event_attr *)words[0];
    if (attr.type == PERF_TYPE_HARDWARE) {
        attr.type = PERF_TYPE_SOFTWARE;
        attr.config = PERF_COUNT_SW_PAGE_FAULTS;
        words[0] = (long)&attr;
    }
}
