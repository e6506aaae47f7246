/* A kernel with hardware counters, for one thread. It takes the place of events/perf_handle.c. */
#ifndef PERFREGION_TESTS_FAKE_PMU_H
#define PERFREGION_TESTS_FAKE_PMU_H

#include "events/perf_group.h"

#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <sys/ioctl.h>

enum { FAKE_EVENTS = 32, FAKE_WIDTH = 48 };

struct fake_event {
    struct perf_event_attr attr;
    bool open, enabled;
    struct perf_reading truth;
    struct perf_event_mmap_page page;
};

static struct fake_pmu {
    struct fake_event events[FAKE_EVENTS];
    unsigned event_count, system_calls;
    bool allows_rdpmc, refuses_to_keep;
    void (*before_rdpmc)(void); /* runs once, as an interrupt would */
} fake;

/* As the kernel does, it leaves a negative number in the register, so that it soon wraps around. */
static inline void fake_schedule(struct fake_event *event, bool on_counter) {
    enum { REGISTER_START = -500 };
    event->page.lock += 2;
    event->page.index = on_counter ? (uint32_t)(event - fake.events) + 1 : 0;
    event->page.offset = (int64_t)event->truth.value - (on_counter ? REGISTER_START : 0);
    event->page.time_enabled = event->truth.enabled_ns;
    event->page.time_running = event->truth.running_ns;
}

/* The thread runs for a while. Only events on a counter see what it does; no page changes. */
static inline void fake_run(uint64_t ns, uint64_t count) {
    for (struct fake_event *event = fake.events; event < fake.events + fake.event_count; event++) {
        bool counting = event->enabled && event->page.index;
        event->truth.enabled_ns += event->enabled ? ns : 0;
        event->truth.running_ns += counting ? ns : 0;
        event->truth.value += counting && event->attr.type != PERF_TYPE_SOFTWARE ? count : 0;
    }
}

uint64_t perf_read_register(uint32_t number) {
    void (*interrupt)(void) = fake.before_rdpmc;
    fake.before_rdpmc = NULL;
    if (interrupt)
        interrupt();
    const struct fake_event *event = &fake.events[number];
    return (event->truth.value - (uint64_t)event->page.offset) & ((UINT64_C(1) << FAKE_WIDTH) - 1);
}

bool perf_handle_join(struct perf_handle *handle, struct perf_event_attr attr, pid_t pid, int cpu,
                      const struct perf_handle *leader) {
    (void)pid, (void)cpu, (void)leader;
    *handle = (struct perf_handle){.id = 1, .fd = (int)fake.event_count++};
    fake.events[handle->fd] =
        (struct fake_event){.attr = attr,
                            .open = true,
                            .enabled = !attr.disabled,
                            .page = {.cap_user_rdpmc = fake.allows_rdpmc, .pmc_width = FAKE_WIDTH}};
    return true;
}

void perf_handle_close(struct perf_handle *handle) {
    if (handle->id)
        fake.events[handle->fd].open = false;
    *handle = (struct perf_handle){0};
}

bool perf_handle_keep(struct perf_handle *handle) {
    if (fake.refuses_to_keep)
        perf_handle_close(handle);
    errno = EMFILE;
    return !fake.refuses_to_keep;
}

/* Its groups have one member each. */
bool perf_handle_read_exactly(const struct perf_handle *handle, void *reading, size_t size) {
    fake.system_calls++;
    const struct fake_event *event = &fake.events[handle->fd];
    struct group_reading group = {
        1, event->truth.enabled_ns, event->truth.running_ns, {event->truth.value}};
    memcpy(reading,
           event->attr.read_format & PERF_FORMAT_GROUP ? (const void *)&group : &event->truth,
           size);
    errno = EBADF;
    return handle->id && fake.events[handle->fd].open;
}

bool perf_handle_control(const struct perf_handle *handle, unsigned long request, long argument) {
    (void)argument;
    fake.events[handle->fd].enabled = request == PERF_EVENT_IOC_ENABLE;
    return true;
}

perf_page *perf_handle_map(const struct perf_handle *handle, enum perf_mapping mapping) {
    (void)mapping;
    return &fake.events[handle->fd].page;
}

void perf_unmap(perf_page *page, enum perf_mapping mapping) {
    (void)page, (void)mapping;
}

#endif
