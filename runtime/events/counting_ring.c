#include "events/counting_ring.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <time.h>

static perf_page *open_ring(struct perf_event_attr attr, int limit) {
    attr.disabled = limit != 0;
    attr.watermark = 1; /* as few wake-ups as can be had: each is an interrupt */
    attr.wakeup_watermark = UINT32_MAX / 2;
    struct perf_handle handle;
    if (!perf_handle_open(&handle, attr, 0, -1))
        return NULL;
    perf_page *ring = perf_handle_map(&handle, PERF_MAP_RING);
    if (ring && limit && !perf_handle_control(&handle, PERF_EVENT_IOC_REFRESH, limit)) {
        perf_unmap(ring, PERF_MAP_RING);
        ring = NULL;
    }
    perf_handle_close(&handle);
    return ring;
}

perf_page *event_ring_open(struct perf_event_attr attr, int limit) {
    attr.sample_period = 1;
    return open_ring(attr, limit);
}

struct perf_event_attr dummy_event_attributes(void) {
    return (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_DUMMY,
                                    .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                   PERF_FORMAT_TOTAL_TIME_RUNNING,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
}

perf_page *switch_ring_open(void) {
    struct perf_event_attr attr = dummy_event_attributes();
    attr.context_switch = 1;
    return open_ring(attr, 0);
}

/* The kernel writes the count to the page each time it schedules the event. It does that for all of
 * a thread's software events when one more is opened, and in any case after a sleep. */
bool perf_page_recover_count(perf_page *page, uint64_t *count) {
    enum { MOST_SLEEPS = 100, SLEEP_NS = 20000 };
    uint32_t old_sequence = page->lock;
    struct perf_handle extra;
    if (perf_handle_open(&extra, dummy_event_attributes(), 0, -1))
        perf_handle_close(&extra);
    for (int i = 0; i < MOST_SLEEPS && page->lock == old_sequence; i++)
        nanosleep(&(struct timespec){.tv_nsec = SLEEP_NS}, NULL);
    *count = (uint64_t)page->offset;
    errno = ETIMEDOUT;
    return page->lock != old_sequence;
}
