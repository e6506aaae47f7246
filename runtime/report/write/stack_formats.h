/* The outputs made of samples. Each returns false for want of memory, and leaves it to the caller
 * to check `out` for write errors. */
#ifndef PERFREGION_REPORT_WRITE_STACK_FORMATS_H
#define PERFREGION_REPORT_WRITE_STACK_FORMATS_H

#include "report/stacks/stacks.h"

#include <stdio.h>

enum { FLAMEGRAPH_DEFAULT_WIDTH = 1200, FLAMEGRAPH_MIN_WIDTH = 600, FLAMEGRAPH_MAX_WIDTH = 100000 };

struct flamegraph_style {
    const char *title;
    unsigned width;
    bool root_at_top;
};

/* Only the flame graph heeds the style. */
typedef bool stacks_writer(FILE *out, struct stacks *stacks, const struct flamegraph_style *style);

stacks_writer folded_write, flamegraph_write, pprof_write;

#endif
