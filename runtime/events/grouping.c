#include "events/grouping.h"

#include "base/warn.h"
#include "events/pmu.h"

#include <errno.h>
#include <string.h>

/* A group that took every counter would stop for good when another program pinned one. */
enum { MOST_WITHOUT_BRACES = 4 };

bool group_open_member(struct perf_event_attr attr, struct group_place place,
                       struct perf_group *opened) {
    attr.pinned |= place.pinned;
    attr.inherit = place.inherit;
    /* Before Linux 5.13, child processes cannot be told from new threads. */
    struct perf_event_attr threads_only = attr;
    perf_attr_inherit_threads_only(&threads_only, true);
    return (place.inherit && perf_group_add(opened, threads_only, place.pid, place.cpu)) ||
           perf_group_add(opened, attr, place.pid, place.cpu);
}

static const struct event *find_role(const struct event_group *group, uint32_t part,
                                     enum topdown_role role) {
    for (uint32_t i = 0; i < group->count; i++)
        if (group->members[i]->parts[part].topdown == role)
            return group->members[i];
    return NULL;
}

bool event_group_open(const struct event_group *group, uint32_t part, struct group_place place,
                      struct perf_group *opened) {
    const struct event *share = find_role(group, part, TOPDOWN_SHARE);
    const struct event *slots = share ? find_role(group, part, TOPDOWN_SLOTS) : NULL;
    if (share) {
        struct perf_event_attr leader = event_attributes(slots ? slots : share, part);
        leader.config = TOPDOWN_SLOTS_CONFIG;
        if (!group_open_member(leader, place, opened))
            return false;
        perf_group_hide_leader(opened);
    }
    for (uint32_t i = 0; i < group->count; i++) {
        if (group->members[i] == slots)
            perf_group_show_leader(opened);
        else if (!group_open_member(event_attributes(group->members[i], part), place, opened))
            return false;
    }
    return true;
}

bool events_share_pmus(const struct event *a, const struct event *b) {
    bool same = a->part_count == b->part_count;
    for (uint32_t part = 0; same && part < a->part_count; part++) {
        const char *a_pmu = a->parts[part].pmu, *b_pmu = b->parts[part].pmu;
        same = !*a_pmu || !*b_pmu || strcmp(a_pmu, b_pmu) == 0;
    }
    return same;
}

/* There is one counter of slots, so two groups of top-down events would take turns. */
static bool may_join(const struct event_group *group, const struct event *event) {
    const struct event *leader = group->members[0];
    if (leader->braces != event->braces || !event_is_of_cores(leader) ||
        !event_is_of_cores(event) || !events_share_pmus(leader, event))
        return false;
    return event->braces ||
           (event_is_topdown(leader) == event_is_topdown(event) &&
            (group->count < MOST_WITHOUT_BRACES || event_is_topdown(event)) &&
            !((leader->modifiers | event->modifiers) & (MODIFIER_PINNED | MODIFIER_EXCLUSIVE)));
}

/* The kernel accepts a group that would fit if no counter were taken, as the NMI watchdog's is.
 * A pinned group finds out: it gets the counters at once, or becomes unreadable. */
static bool part_fits(const struct event_group *group, const struct event *event, uint32_t part) {
    struct event_group larger = *group;
    larger.members[larger.count++] = event;
    struct perf_group trial = {0};
    struct group_reading reading;
    const bool fits =
        event_group_open(&larger, part, (struct group_place){.cpu = -1, .pinned = true}, &trial) &&
        perf_group_switch(&trial, true) && perf_group_read(&trial, &reading);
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
