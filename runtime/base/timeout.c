#include "base/timeout.h"

#include "base/clock.h"

#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { LONGEST_COUNTED_NS = 10 * TIMEOUT_SLICE_NS, NAP_NS = 50 * 1000 };

bool timeout_remains(struct timeout *timeout) {
    uint64_t now = clock_ns(), gap = timeout->last_ns ? now - timeout->last_ns : 0;
    timeout->left_ns -= gap < LONGEST_COUNTED_NS ? (int64_t)gap : LONGEST_COUNTED_NS;
    timeout->last_ns = now;
    return timeout->left_ns > 0;
}

bool timeout_nap(struct timeout *timeout) {
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = NAP_NS}, NULL);
    return timeout_remains(timeout);
}
