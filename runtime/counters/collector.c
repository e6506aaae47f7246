#include "counters/collector.h"

#include "format/writer.h"
#include "storage/storage.h"

static const struct counted_events *counted;

static bool start(const struct settings *settings) {
    counted = counters_init(settings->events);
    return counted->count;
}

static bool join_profile(struct process_record *process) {
    process->slot_count = counted->slot_count;
    for (uint32_t i = 0; i < counted->count; i++) {
        const struct counted_event *event = &counted->events[i];
        struct event_record record = {.header = record_header(RECORD_EVENT, sizeof record, 0),
                                      .index = i,
                                      .status = event->status,
                                      .flags = event->flags,
                                      .slot = event->slot};
        const char *strings[] = {event->name, event->reason ? event->reason : "", NULL};
        if (!storage_log(NULL, &record.header, strings))
            return false;
    }
    return true;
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

const struct collector counters_collector = {.start = start,
                                             .join_profile = join_profile,
                                             .start_thread = start_thread,
                                             .stop_thread = stop_thread,
                                             .forget_thread = forget_thread};
