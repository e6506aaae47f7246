#include "events/list.h"

#include "base/warn.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* A comma between a PMU's slashes parts terms, not events. A breakpoint's slash has no pair. */
static size_t first_event_length(const char *list) {
    size_t length = strcspn(list, ",/");
    if (list[length] == '/' && strncmp(list, "mem:", strlen("mem:")) != 0)
        length += 1 + strcspn(list + length + 1, "/");
    return length + strcspn(list + length, ",");
}

bool event_list_next(struct event_cursor *cursor) {
    if (!cursor->rest || (!cursor->text[0] && strcmp(cursor->rest, "none") == 0))
        return false;
    const char *start = cursor->rest + strspn(cursor->rest, " ");
    size_t length = first_event_length(start);
    cursor->rest = start[length] ? start + length + 1 : NULL;
    while (length > 0 && start[length - 1] == ' ')
        length--;
    snprintf(cursor->text, sizeof cursor->text, "%.*s", (int)length, start);
    return true;
}

static int check_event(const char *text, struct event *event, perfregion_error *error) {
    if (!*text || strcmp(text, "none") == 0)
        return error_set(error, PERFREGION_ERROR_UNKNOWN_EVENT, EINVAL,
                         "a list of events is names with commas between them, or 'none' alone");
    perfregion_error problem;
    if (event_parse(text, event, &problem) != PERFREGION_ERROR_UNKNOWN_EVENT)
        return 0;
    return error_set(error, problem.kind, problem.os_errno, "%s", problem.message);
}

int event_list_check(const char *list, perfregion_error *error) {
    struct event events[EVENT_LIST_MAX];
    struct event_cursor cursor = {.rest = list};
    for (size_t count = 0; event_list_next(&cursor); count++) {
        if (count == EVENT_LIST_MAX)
            return error_set(error, PERFREGION_ERROR_NO_ROOM, E2BIG,
                             "at most %d events can be counted in one run", EVENT_LIST_MAX);
        int kind = check_event(cursor.text, &events[count], error);
        if (kind)
            return kind;
        for (size_t i = 0; i < count; i++)
            if (strcmp(events[i].name, events[count].name) == 0)
                return error_set(error, PERFREGION_ERROR_ALREADY_ATTACHED, EEXIST,
                                 "event '%.80s' is in the list twice", events[i].name);
    }
    return 0;
}
