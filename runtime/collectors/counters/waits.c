#include "collectors/counters/waits.h"

#include "base/warn.h"

#include <errno.h>
#include <sys/resource.h>

bool waits_probe(perfregion_error *error) {
    struct schedule_counts counts;
    return schedule_read_own(-1, &counts) ||
           error_set(error, PERFREGION_ERROR_UNSUPPORTED, errno,
                     "/proc/thread-self/schedstat gives no figures; it needs /proc, and a kernel "
                     "built with CONFIG_SCHED_INFO");
}

void waits_start(struct waits *waits) {
    if (descriptor_take_allowance() &&
        !descriptor_remember(&waits->file, move_out_of_the_way(schedule_open_own())))
        descriptor_return_allowance();
    waits_ask(waits);
    waits->taken = waits->latest;
}

void waits_stop(struct waits *waits) {
    if (waits->file.known)
        descriptor_return_allowance();
    descriptor_close(&waits->file);
}

void waits_ask(struct waits *waits) {
    const int fd = descriptor_is_intact(&waits->file) ? waits->file.fd : -1;
    struct rusage usage;
    if (schedule_read_own(fd, &waits->latest.schedule) && getrusage(RUSAGE_THREAD, &usage) == 0)
        waits->latest.sleeps = usage.ru_nvcsw;
    else
        waits->failure = errno;
}

void waits_add(struct waits *waits, uint64_t off_cpu_ns) {
    const uint64_t off_ns = off_cpu_ns - waits->blocked_ns - waits->runqueue_ns;
    const uint64_t owed_ns = waits->latest.schedule.queued_ns - waits->taken.schedule.queued_ns;
    /* A thread that did not sleep was ready throughout. The scheduler's sum can be less: it lacks
     * what a hypervisor took, and a wait that began just after it was read. */
    const bool has_slept = waits->latest.sleeps != waits->taken.sleeps;
    const uint64_t queued_ns = has_slept && owed_ns < off_ns ? owed_ns : off_ns;
    waits->runqueue_ns += queued_ns;
    waits->blocked_ns += off_ns - queued_ns;
    waits->taken = waits->latest;
}
