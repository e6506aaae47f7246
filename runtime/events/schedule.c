#include "events/schedule.h"

#include "base/descriptor.h"

#include <errno.h>
#include <stdlib.h>

bool schedule_parse(const char *text, struct schedule_counts *counts) {
    char *rest;
    counts->cpu_ns = strtoull(text, &rest, 10);
    counts->queued_ns = strtoull(rest, &rest, 10);
    counts->turns = strtoull(rest, &rest, 10);
    errno = ENODATA;
    return counts->turns > 0;
}

bool schedule_read(pid_t pid, pid_t tid, struct schedule_counts *counts) {
    char text[SCHEDSTAT_SIZE];
    return read_task_file(pid, tid, "schedstat", text, sizeof text) && schedule_parse(text, counts);
}
