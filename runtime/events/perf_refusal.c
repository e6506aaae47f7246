#include "events/perf_refusal.h"

#include "base/descriptor.h"
#include "base/warn.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel itself would find fault with these arguments before it looked at permissions. */
bool perf_is_filtered(int cause) {
    return prctl(PR_GET_SECCOMP) > 0 && syscall(SYS_perf_event_open, NULL, 0, -1, -1, ~0ul) < 0 &&
           errno == cause;
}

static bool explain_denial(int cause, enum perf_access access, perfregion_error *error) {
    if (perf_is_filtered(cause))
        return error_set(error, PERFREGION_ERROR_FORBIDDEN, cause,
                         "a seccomp filter denies perf_event_open; allow that call (in Docker, "
                         "with --cap-add PERFMON)");
    if (cause == ENOSYS)
        return error_set(error, PERFREGION_ERROR_KERNEL, cause,
                         "this kernel has no perf events; use one built with CONFIG_PERF_EVENTS");
    char level[16];
    if (read_small_file("/proc/sys/kernel/perf_event_paranoid", level, sizeof level) &&
        strtol(level, NULL, 10) > (long)access)
        return error_set(error, PERFREGION_ERROR_FORBIDDEN, cause,
                         "kernel.perf_event_paranoid is %s; allow this with 'sudo sysctl "
                         "kernel.perf_event_paranoid=%d'",
                         level, (int)access);
    return error_set(error, PERFREGION_ERROR_FORBIDDEN, cause,
                     "the kernel denies access to this event or process; run as root or with "
                     "CAP_PERFMON");
}

bool perf_explain_open(int cause, enum perf_access access, perfregion_error *error) {
    switch (cause) {
    case EACCES:
    case EPERM:
    case ENOSYS:
        return explain_denial(cause, access, error);
    case ENOENT:
    case ENODEV:
    case EOPNOTSUPP:
    case EINVAL:
        return error_set(error, PERFREGION_ERROR_UNSUPPORTED, cause,
                         "this CPU or kernel cannot count the event as asked");
    case ESRCH:
        return error_set(error, PERFREGION_ERROR_NO_SUCH_TARGET, cause, "no such process");
    case EMFILE:
    case ENFILE:
        return error_set(error, PERFREGION_ERROR_NO_ROOM, cause,
                         "too many open files; raise the limit with 'ulimit -n'");
    case ENOSPC:
        return error_set(error, PERFREGION_ERROR_NO_ROOM, cause,
                         "the CPU has no breakpoint or counter left; ask for fewer");
    case EBUSY:
        return error_set(error, PERFREGION_ERROR_BUSY, cause,
                         "another program has the PMU to itself; try again when it is done");
    case E2BIG:
        return error_set(error, PERFREGION_ERROR_KERNEL, cause,
                         "this kernel is too old for the event");
    default:
        return error_set(error, cause == ENOMEM ? PERFREGION_ERROR_NO_ROOM : PERFREGION_ERROR_OTHER,
                         cause, "perf_event_open failed: %s", errno_text(cause));
    }
}

bool perf_explain_mmap(int cause, perfregion_error *error) {
    if (cause == EPERM)
        return error_set(error, PERFREGION_ERROR_NO_ROOM, cause,
                         "perf's buffers have used up the locked memory; raise 'ulimit -l' or "
                         "the sysctl kernel.perf_event_mlock_kb");
    return error_set(error, cause == ENOMEM ? PERFREGION_ERROR_NO_ROOM : PERFREGION_ERROR_OTHER,
                     cause, "cannot map perf's buffer: %s", errno_text(cause));
}
