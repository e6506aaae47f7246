/* Lists of events, as given to -e. */
#ifndef PERFREGION_EVENTS_LIST_H
#define PERFREGION_EVENTS_LIST_H

#include "events/event.h"

/* Those that a machine lacks are left out. */
#define DEFAULT_EVENTS                                                                             \
    "task-clock,page-faults,context-switches,cycles,instructions,branches,branch-misses"

enum { EVENT_LIST_MAX = 16 };

/* Starts with `rest` set to the list. */
struct event_cursor {
    const char *rest;
    char text[EVENT_MAX_NAME + 1]; /* cut to a length that event_parse still refuses */
};

/* Moves on to the next event's text. False at the end, and at once for "none". */
bool event_list_next(struct event_cursor *cursor);

/* Returns 0, or a kind of error for a misspelt or repeated name or too long a list. An event that
 * this machine or user cannot count is no error. NULL stands for the default events. */
int event_list_check(const char *list, perfregion_error *error);

#endif
