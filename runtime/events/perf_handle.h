/* A perf event inside someone else's program, which may close its descriptor and reuse the number.
 * Each use first checks the event's id. Safe in a signal handler; failures set errno. */
#ifndef PERFREGION_EVENTS_PERF_HANDLE_H
#define PERFREGION_EVENTS_PERF_HANDLE_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Zeroed means none. */
struct perf_handle {
    uint64_t id;
    int fd;
    bool kept;
};

struct perf_reading {
    uint64_t value, enabled_ns, running_ns;
};

/* A mapping keeps its event counting after the descriptor is closed. fork does not copy it. */
typedef const volatile struct perf_event_mmap_page perf_page;

enum perf_mapping { PERF_MAP_PAGE = 1, PERF_MAP_RING = 2 }; /* its size in pages */

/* Sets inherit_thread, which has no name in headers before Linux 5.13. */
static inline void perf_attr_inherit_threads_only(struct perf_event_attr *attr, bool on) {
    const unsigned flag = 35;
    unsigned char *byte = (unsigned char *)attr + offsetof(struct perf_event_attr, read_format) +
                          sizeof attr->read_format + flag / 8;
    unsigned bit = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 0x80u >> flag % 8 : 1u << flag % 8;
    *byte = (unsigned char)(on ? *byte | bit : *byte & ~bit);
}

/* In the group of `leader`, unless that is NULL. */
bool perf_handle_join(struct perf_handle *handle, struct perf_event_attr attr, pid_t pid, int cpu,
                      const struct perf_handle *leader);

static inline bool perf_handle_open(struct perf_handle *handle, struct perf_event_attr attr,
                                    pid_t pid, int cpu) {
    return perf_handle_join(handle, attr, pid, cpu, NULL);
}

void perf_handle_close(struct perf_handle *handle);

/* For a descriptor that the program did not ask for and that is to stay open: moves it out of the
 * way, or closes it and fails if their allowance is used up. */
bool perf_handle_keep(struct perf_handle *handle);

/* These fail with EBADF if the program has closed it. Reading is no cancellation point. */
bool perf_handle_read_exactly(const struct perf_handle *handle, void *reading, size_t size);
bool perf_handle_control(const struct perf_handle *handle, unsigned long request, long argument);

static inline bool perf_handle_read(const struct perf_handle *handle,
                                    struct perf_reading *reading) {
    return perf_handle_read_exactly(handle, reading, sizeof *reading);
}

/* Read-only, so that the kernel overwrites a full ring; and prefaulted. NULL on failure. */
perf_page *perf_handle_map(const struct perf_handle *handle, enum perf_mapping mapping);
void perf_unmap(perf_page *page, enum perf_mapping mapping);

/* As arch_restart_slot and arch_read_counter. `sequence` is the page's lock, as it was before its
 * `index` gave the number. */
uint64_t *perf_restart_slot(void);
bool perf_read_register(uint32_t number, perf_page *page, uint32_t sequence, uint64_t *restart_slot,
                        uint64_t *value);

#endif
