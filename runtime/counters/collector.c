#include "counters/collector.h"

#include "base/own_code.h"
#include "format/writer.h"
#include "storage/storage.h"

#include <string.h>
#include <unistd.h>

static bool start(const struct settings *settings) {
    counter_plan_make(settings->events);
    return counter_plan.event_count;
}

static bool join_profile(struct process_record *process) {
    if (perfregion_prefault_own_code)
        perfregion_prefault_own_code();
    process->slot_count = counter_plan.slot_count;
    for (uint32_t i = 0; i < counter_plan.event_count; i++) {
        const struct planned_event *planned = &counter_plan.events[i];
        struct event_record record = {.header = record_header(RECORD_EVENT, sizeof record, 0),
                                      .index = i,
                                      .status = planned_status(planned),
                                      .flags = planned->flags,
                                      .slot = planned->slot,
                                      .scale = planned->event.scale};
        memcpy(record.unit, planned->event.unit, sizeof record.unit);
        const char *strings[] = {planned->event.name, planned->problem.message, NULL};
        if (!storage_log(NULL, &record.header, strings))
            return false;
    }
    return true;
}

static void forget(void) {
    counter_plan.pid = getpid();
}

static void start_thread(void *state, struct thread_record *record) {
    counters_start_thread(state, record);
}

static void stop_thread(void *state) {
    counters_stop_thread(state);
}

static void forget_thread(void *state) {
    counters_forget_thread(state);
}

static bool has_room(const void *state) {
    (void)state;
    return true;
}

static bool maintain(void *state, const struct edge *edge) {
    (void)edge;
    counters_maintain(state);
    return true;
}

const struct collector counters_collector = {.start = start,
                                             .join_profile = join_profile,
                                             .forget = forget,
                                             .start_thread = start_thread,
                                             .stop_thread = stop_thread,
                                             .forget_thread = forget_thread,
                                             .has_room = has_room,
                                             .keep_span = maintain};
