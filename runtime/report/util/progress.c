#include "report/util/progress.h"

#include "base/clock.h"

enum { QUIET_NS = 300000000, REDRAW_NS = 100000000, BAR_WIDTH = 20 };

void progress_begin(struct progress *progress, const char *task, uint64_t total) {
    if (!progress)
        return;
    progress->task = task;
    progress->done = 0;
    progress->total = total;
    if (!progress->next_draw_ns)
        progress->next_draw_ns = clock_ns() + QUIET_NS;
}

void progress_advance(struct progress *progress, uint64_t amount) {
    if (!progress || !progress->task)
        return;
    progress->done += amount;
    uint64_t now = clock_ns();
    if (now < progress->next_draw_ns)
        return;
    progress->next_draw_ns = now + REDRAW_NS;
    progress->drawn = true;
    int percent = progress->done >= progress->total
                      ? 100
                      : (int)(100.0 * (double)progress->done / (double)progress->total);
    fprintf(progress->terminal, "\r%s [%-*.*s] %3d%%\033[K", progress->task, BAR_WIDTH,
            percent * BAR_WIDTH / 100, "====================", percent);
    fflush(progress->terminal);
}

void progress_end(struct progress *progress) {
    if (!progress)
        return;
    if (progress->drawn) {
        fputs("\r\033[K", progress->terminal);
        fflush(progress->terminal);
    }
    progress->drawn = false;
    progress->task = NULL;
}
