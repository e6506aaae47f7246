/* A line on a terminal that shows how far a long report has come. A short one shows nothing.
 * Every function takes NULL for "no progress wanted". */
#ifndef PERFREGION_REPORT_UTIL_PROGRESS_H
#define PERFREGION_REPORT_UTIL_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Starts as {.terminal = ...}. */
struct progress {
    FILE *terminal;
    const char *task;
    uint64_t done, total;
    uint64_t next_draw_ns;
    bool drawn;
    bool shows_time_left; /* for steps of about equal length */
    uint64_t begun_ns, advanced_ns;
};

void progress_begin(struct progress *progress, const char *task, uint64_t total);
void progress_advance(struct progress *progress, uint64_t amount);

/* Both erase the line. After the first, the next advance draws it again. */
void progress_hide(struct progress *progress);
void progress_end(struct progress *progress);

#endif
