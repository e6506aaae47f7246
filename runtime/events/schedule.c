#include "events/schedule.h"

#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SCHEDSTAT_SIZE = 80 };

static bool parse(const char *text, struct schedule_counts *counts) {
    char *rest;
    counts->cpu_ns = strtoull(text, &rest, 10);
    counts->queued_ns = strtoull(rest, &rest, 10);
    counts->turns = strtoull(rest, &rest, 10);
    errno = ENODATA;
    return counts->turns > 0;
}

bool schedule_read(pid_t pid, pid_t tid, struct schedule_counts *counts) {
    char text[SCHEDSTAT_SIZE];
    return read_task_file(pid, tid, "schedstat", text, sizeof text) && parse(text, counts);
}

int schedule_open_own(void) {
    return (int)syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
}

bool schedule_read_own(int fd, struct schedule_counts *counts) {
    const int file = fd < 0 ? schedule_open_own() : fd;
    if (file < 0)
        return false;
    char text[SCHEDSTAT_SIZE] = "";
    const bool is_read = syscall(SYS_pread64, file, text, sizeof text - 1, 0L, 0L, 0L) >= 0;
    if (fd < 0)
        syscall(SYS_close, file);
    return is_read && parse(text, counts);
}
