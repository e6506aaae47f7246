#include "events/sample_ring.h"

#include "base/warn.h"
#include "events/perf_refusal.h"

#include <errno.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    FORMAT_LOST = 1 << 4, /* PERF_FORMAT_LOST, which older headers lack */
    LARGEST_BUDGET = 128 << 20,
    ALLOWANCE_PER_CPU = 516 << 10 /* the default of kernel.perf_event_mlock_kb */
};

/* It asks for no build ids: the kernel would then flag the mappings of every other event on the
 * thread as having one, and a perf that watches the same program crashes on those. */
static struct perf_event_attr attributes_of(const struct sample_event *event) {
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .size = sizeof attributes,
                                         .config = PERF_COUNT_SW_DUMMY,
                                         .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
                                         .disabled = event->after_exec || event->paused,
                                         .enable_on_exec = event->after_exec,
                                         .inherit = event->inherit != INHERIT_NONE,
                                         .exclude_kernel = event->user_only || !event->period_ns,
                                         .exclude_hv = 1,
                                         .mmap = !event->is_bare,
                                         .mmap2 = !event->is_bare,
                                         .comm = event->period_ns && !event->is_bare,
                                         .context_switch = event->switches,
                                         .sample_id_all = 1,
                                         .use_clockid = 1,
                                         .clockid = CLOCK_MONOTONIC,
                                         /* Nobody waits on the ring, so wake nobody. */
                                         .watermark = 1,
                                         .wakeup_watermark = UINT32_MAX};
    if (event->period_ns) {
        attributes.config = PERF_COUNT_SW_CPU_CLOCK;
        attributes.read_format = attributes.inherit ? FORMAT_LOST : 0;
        attributes.sample_period = event->period_ns;
        attributes.sample_type |=
            PERF_SAMPLE_PERIOD | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attributes.sample_regs_user = SAMPLE_REGISTER_MASK;
        attributes.sample_stack_user = event->stack_bytes;
    }
    return attributes;
}

bool sample_event_open(struct sample_event *event, struct perf_handle *handle,
                       perfregion_error *error) {
    if (!SAMPLE_REGISTER_MASK)
        return error_set(error, PERFREGION_ERROR_UNSUPPORTED, EOPNOTSUPP,
                         "sampling is supported on x86-64 and AArch64 only");
    struct perf_event_attr attributes = attributes_of(event);
    bool spares_children = event->inherit == INHERIT_THREADS;
    perf_attr_inherit_threads_only(&attributes, spares_children);
    while (!perf_handle_open(handle, attributes, event->tid, event->cpu)) {
        if (errno == EINVAL && attributes.read_format) { /* before Linux 6.0 */
            attributes.read_format = 0;
        } else if (errno == EINVAL && spares_children) { /* before Linux 5.13 */
            perf_attr_inherit_threads_only(&attributes, spares_children = false);
        } else if ((errno == EACCES || errno == EPERM) && !attributes.exclude_kernel) {
            attributes.exclude_kernel = event->user_only = true;
        } else {
            const int cause = errno;
            perf_explain_open(cause, PERF_ACCESS_USER, error);
            errno = cause;
            return false;
        }
    }
    return true;
}

void sample_event_close(struct perf_handle *handle, struct sample_totals *totals) {
    struct sample_totals own = {0};
    /* A forked child may have a copy of the descriptor, so closing would not stop it. */
    if (perf_handle_control(handle, PERF_EVENT_IOC_DISABLE, 0) &&
        read(handle->fd, &own, sizeof own) > 0) {
        totals->cpu_ns += own.cpu_ns;
        totals->lost += own.lost;
    }
    perf_handle_close(handle);
}

static bool may_lock_any_amount(void) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {{0}};
    return syscall(SYS_capget, &header, sets) == 0 && sets[0].effective & 1u << CAP_IPC_LOCK;
}

size_t sample_ring_budget(bool user_only) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    /* In a user namespace the capability shows but does not count, nor does the one to sample the
     * kernel. */
    if (limit.rlim_cur > LARGEST_BUDGET || (!user_only && may_lock_any_amount()))
        return LARGEST_BUDGET;
    return limit.rlim_cur + ALLOWANCE_PER_CPU * (size_t)sysconf(_SC_NPROCESSORS_ONLN);
}

bool sample_ring_map(struct sample_ring *ring, int event, size_t size) {
    size_t page = (size_t)getpagesize();
    char *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
    if (memory == MAP_FAILED)
        return false;
    *ring = (struct sample_ring){(struct perf_event_mmap_page *)memory, memory + page, size};
    return true;
}

void sample_ring_unmap(struct sample_ring *ring) {
    munmap(ring->control, (size_t)getpagesize() + ring->size);
}

uint64_t sample_ring_copy(const struct sample_ring *ring, uint64_t position, void *to,
                          size_t size) {
    size_t offset = position & (ring->size - 1);
    size_t first = size < ring->size - offset ? size : ring->size - offset;
    memcpy(to, ring->data + offset, first);
    memcpy((char *)to + first, ring->data, size - first);
    return position + size;
}

void sample_ring_flush_losses(void) {
    char name[16];
    if (prctl(PR_GET_NAME, name) == 0)
        prctl(PR_SET_NAME, name);
}
