#include "report/util/progress.h"

#include "base/clock.h"
#include "report/util/units.h"

#include <inttypes.h>

enum { QUIET_NS = 300000000, REDRAW_NS = 100000000, BAR_WIDTH = 20 };

void progress_begin(struct progress *progress, const char *task, uint64_t total) {
    if (!progress)
        return;
    progress->task = task;
    progress->done = 0;
    progress->total = total;
    progress->begun_ns = clock_ns();
    if (!progress->next_draw_ns)
        progress->next_draw_ns = clock_ns() + QUIET_NS;
}

static void draw_time_left(const struct progress *progress, uint64_t now) {
    double step_ns = (double)(progress->advanced_ns - progress->begun_ns) / (double)progress->done;
    double left_ns = step_ns * (double)subtract_capped(progress->total, progress->done) -
                     (double)(now - progress->advanced_ns);
    uint64_t seconds = round_capped(left_ns / 1e9 + 0.5);
    fprintf(progress->terminal, "  %" PRIu64 ":%02" PRIu64 " left", seconds / 60, seconds % 60);
}

void progress_advance(struct progress *progress, uint64_t amount) {
    if (!progress || !progress->task)
        return;
    progress->done += amount;
    uint64_t now = clock_ns();
    progress->advanced_ns = amount ? now : progress->advanced_ns;
    if (now < progress->next_draw_ns)
        return;
    progress->next_draw_ns = now + REDRAW_NS;
    progress->drawn = true;
    int percent = progress->done >= progress->total
                      ? 100
                      : (int)(100.0 * (double)progress->done / (double)progress->total);
    fprintf(progress->terminal, "\r%s [%-*.*s] %3d%%", progress->task, BAR_WIDTH,
            percent * BAR_WIDTH / 100, "====================", percent);
    if (progress->shows_time_left && progress->done)
        draw_time_left(progress, now);
    fputs("\033[K", progress->terminal);
    fflush(progress->terminal);
}

void progress_hide(struct progress *progress) {
    if (!progress)
        return;
    if (progress->drawn) {
        fputs("\r\033[K", progress->terminal);
        fflush(progress->terminal);
    }
    progress->drawn = false;
}

void progress_end(struct progress *progress) {
    progress_hide(progress);
    if (progress)
        progress->task = NULL;
}
