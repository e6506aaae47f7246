#include "events/usage.h"

#include <sys/resource.h>

bool usage_has(const struct event *event) {
    return !(event->modifiers & MODIFIER_LEVELS) &&
           (event_is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
            event_is_software(event, PERF_COUNT_SW_PAGE_FAULTS) ||
            event_is_software(event, PERF_COUNT_SW_PAGE_FAULTS_MIN) ||
            event_is_software(event, PERF_COUNT_SW_PAGE_FAULTS_MAJ));
}

uint64_t usage_read(uint64_t config, int who) {
    struct rusage usage = {0};
    getrusage(who, &usage);
    switch (config) {
    case PERF_COUNT_SW_CONTEXT_SWITCHES:
        return (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw);
    case PERF_COUNT_SW_PAGE_FAULTS_MIN:
        return (uint64_t)usage.ru_minflt;
    case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
        return (uint64_t)usage.ru_majflt;
    default:
        return (uint64_t)(usage.ru_minflt + usage.ru_majflt);
    }
}
