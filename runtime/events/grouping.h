/* Sorts events into groups, so that the ratios between them come from the same moments. */
#ifndef PERFREGION_EVENTS_GROUPING_H
#define PERFREGION_EVENTS_GROUPING_H

#include "events/event.h"
#include "events/perf_group.h"

struct event_group {
    uint32_t count;
    const struct event *members[GROUP_MAX_MEMBERS];
};

/* Starts zeroed, and has room for the events of one list. */
struct event_grouping {
    uint32_t count;
    struct event_group groups[GROUP_MAX_MEMBERS];
};

/* Adds an event that event_probe has passed, and returns its group. Events of the CPU's cores join
 * those in the same braces; with no braces, the others that have none, as far as they fit. Any
 * other event stays alone. NULL if the braces hold more than the counters can. */
const struct event_group *grouping_add(struct event_grouping *grouping, const struct event *event,
                                       perfregion_error *error);

#endif
