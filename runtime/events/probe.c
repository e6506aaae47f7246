#include "events/probe.h"

#include "base/warn.h"
#include "events/perf_handle.h"
#include "events/perf_refusal.h"
#include "events/pmu.h"

#include <errno.h>

static bool try_parts(const struct event *event) {
    for (uint32_t part = 0; part < event->part_count; part++) {
        struct perf_event_attr attr = event_attributes(event, part);
        attr.disabled = 1;
        struct perf_handle handle;
        if (!perf_handle_open(&handle, attr, 0, -1))
            return false;
        perf_handle_close(&handle);
    }
    return true;
}

static bool try_user_space(struct event *event) {
    event->modifiers |= MODIFIER_USER;
    if (try_parts(event))
        return true;
    if (errno == EINVAL && event->parts[0].pmu[0]) { /* it cannot tell the levels apart */
        event->modifiers &= ~(uint32_t)MODIFIER_USER;
        errno = EACCES;
    }
    return false;
}

bool event_probe(struct event *event, perfregion_error *error) {
    bool may_narrow = !(event->modifiers & MODIFIER_LEVELS) && !event_happens_in_kernel(event);
    return try_parts(event) || (errno == EACCES && may_narrow && try_user_space(event)) ||
           event_explain(event, 0, errno, error);
}

bool event_explain(const struct event *event, pid_t pid, int cause, perfregion_error *error) {
    const struct event_part *part = &event->parts[0];
    if (event_is_hardware(event) && !part->pmu[0] && !machine_has_core_pmu())
        return error_set(
            error, PERFREGION_ERROR_UNSUPPORTED, cause,
            "this machine has no hardware counters; in a virtual machine, switch on its PMU");
    if (cause == EINVAL && pid != -1 && pmu_is_shared(part->pmu))
        return error_set(error, PERFREGION_ERROR_BAD_SCOPE, cause,
                         "the PMU '%s' counts for the whole system, not for threads", part->pmu);
    enum perf_access access = pid == -1                                   ? PERF_ACCESS_SYSTEM
                              : event_attributes(event, 0).exclude_kernel ? PERF_ACCESS_USER
                                                                          : PERF_ACCESS_KERNEL;
    return perf_explain_open(cause, access, error);
}
