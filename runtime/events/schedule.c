#include "events/schedule.h"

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
