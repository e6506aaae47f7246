/* Any text as a list of events. */
#include "events/list.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *list = strndup((const char *)data, size);
    if (!list)
        return 0;
    perfregion_error error = {0};
    bool passed = event_list_check(list, &error);
    if (passed != !error.kind || (!passed && !error.message[0]))
        abort();
    struct event event;
    if (event_parse(list, &event, NULL) &&
        (!event.name[0] || event.part_count < 1 || event.part_count > EVENT_MAX_PARTS))
        abort();
    free(list);
    return 0;
}
