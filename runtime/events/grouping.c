#include "events/grouping.h"

#include "base/warn.h"
#include "events/pmu.h"

#include <errno.h>
#include <string.h>

/* A group that took every counter would stop for good when another program pinned one. */
enum { MOST_WITHOUT_BRACES = 4 };

static bool share_a_pmu(const struct event *a, const struct event *b) {
    const char *a_pmu = a->parts[0].pmu, *b_pmu = b->parts[0].pmu;
    return event_is_of_cores(a) && event_is_of_cores(b) && a->part_count == b->part_count &&
           (!*a_pmu || !*b_pmu || strcmp(a_pmu, b_pmu) == 0);
}

static bool may_join(const struct event_group *group, const struct event *event) {
    const struct event *leader = group->members[0];
    if (leader->braces != event->braces || !share_a_pmu(leader, event))
        return false;
    return event->braces ||
           (group->count < MOST_WITHOUT_BRACES &&
            !((leader->modifiers | event->modifiers) & (MODIFIER_PINNED | MODIFIER_EXCLUSIVE)));
}

/* The kernel accepts a group that would fit if no counter were taken, as the NMI watchdog's is.
 * A pinned group finds out: it gets the counters at once, or becomes unreadable. */
static bool part_fits(const struct event_group *group, const struct event *event, uint32_t part) {
    struct perf_group trial = {0};
    struct group_reading reading;
    bool fits = true;
    for (uint32_t i = 0; fits && i <= group->count; i++) {
        struct perf_event_attr attr =
            event_attributes(i < group->count ? group->members[i] : event, part);
        attr.pinned = 1;
        fits = perf_group_add(&trial, attr, 0, -1);
    }
    fits = fits && perf_group_switch(&trial, true) && perf_group_read(&trial, &reading);
    perf_group_close(&trial);
    return fits;
}

static bool has_room(const struct event_group *group, const struct event *event) {
    for (uint32_t part = 0; part < event->part_count; part++)
        if (!part_fits(group, event, part))
            return false;
    return true;
}

const struct event_group *grouping_add(struct event_grouping *grouping, const struct event *event,
                                       perfregion_error *error) {
    struct event_group *group = grouping->groups, *end = group + grouping->count;
    for (; group < end; group++) {
        if (!may_join(group, event))
            continue;
        if (has_room(group, event))
            break;
        if (event->braces) {
            error_set(error, PERFREGION_ERROR_NO_ROOM, ENOSPC,
                      "the group with '%.60s' can never be scheduled, as the CPU has only %u "
                      "counter%s for it; split it before that event",
                      event->name, group->count, group->count == 1 ? "" : "s");
            return NULL;
        }
    }
    grouping->count += group == end;
    group->members[group->count++] = event;
    return group;
}
