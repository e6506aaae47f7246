#include "os/patience.h"

#include "os/clock.h"

#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { LONGEST_COUNTED_NS = 10 * PATIENCE_SLICE_NS, NAP_NS = 50 * 1000 };

bool patience_lasts(struct patience *patience) {
    uint64_t now = clock_ns(), gap = patience->last_ns ? now - patience->last_ns : 0;
    patience->left_ns -= gap < LONGEST_COUNTED_NS ? (int64_t)gap : LONGEST_COUNTED_NS;
    patience->last_ns = now;
    return patience->left_ns > 0;
}

bool patience_nap(struct patience *patience) {
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = NAP_NS}, NULL);
    return patience_lasts(patience);
}
