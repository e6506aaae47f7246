#include "cli/event_anchor.h"

void event_anchor_set(struct perf_handle *anchor, pid_t program) {
    const struct perf_event_attr idle = {.type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_DUMMY,
                                         .disabled = 1,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1};
    perf_handle_close(anchor);
    perf_handle_open(anchor, idle, program, -1);
}
