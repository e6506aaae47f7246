#include "cli/suggest/breakpoints.h"

#include "base/clock.h"

#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { CALIBRATION_CALLS = 32 };

int breakpoint_open(pid_t tid, uint64_t address) {
    struct perf_event_attr attributes = {.type = PERF_TYPE_BREAKPOINT,
                                         .size = sizeof attributes,
                                         .bp_type = HW_BREAKPOINT_X,
                                         .bp_addr = address,
                                         .bp_len = sizeof(long),
                                         .sample_period = BREAKPOINT_MOST_HITS,
                                         .disabled = true,
                                         .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING,
                                         .exclude_kernel = true,
                                         .exclude_hv = true};
    const int breakpoint =
        (int)syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (breakpoint >= 0)
        ioctl(breakpoint, PERF_EVENT_IOC_REFRESH, 1);
    return breakpoint;
}

struct breakpoint_reading breakpoint_read(int breakpoint) {
    struct breakpoint_reading reading;
    return read(breakpoint, &reading, sizeof reading) == sizeof reading
               ? reading
               : (struct breakpoint_reading){0};
}

__attribute__((noinline)) static void empty_function(void) {
    __asm__ volatile("");
}

double breakpoint_hit_ns(void) {
    const int breakpoint = breakpoint_open(0, (uintptr_t)empty_function);
    if (breakpoint < 0)
        return 0;
    const uint64_t start = clock_thread_cpu_ns();
    for (int call = 0; call < CALIBRATION_CALLS; call++)
        empty_function();
    const double ns = (double)(clock_thread_cpu_ns() - start);
    const bool works = breakpoint_read(breakpoint).hits == CALIBRATION_CALLS;
    close(breakpoint);
    return works ? ns / CALIBRATION_CALLS : 0;
}
