#include "report/model/event_notes.h"

#include "report/util/units.h"

#include <stdio.h>
#include <string.h>

static bool share_a_cause(const struct profile_event *a, const struct profile_event *b) {
    return a->status == b->status && strcmp(a->reason, b->reason) == 0;
}

/* One note for all the events that are missing for the same cause, made at the first of them. */
static void note_missing_event(struct note_writer *writer, size_t index) {
    const struct profile_event *events = writer->profile->events.items;
    char names[NOTE_SIZE / 2] = "";
    for (size_t i = 0; i < writer->profile->events.count; i++) {
        if (!share_a_cause(&events[i], &events[index]))
            continue;
        if (i < index)
            return;
        size_t length = strlen(names);
        snprintf(names + length, sizeof names - length, "%s%s", length ? ", " : "", events[i].name);
    }
    note_add(writer, NOTE, "missing-event", "Not counted: %s (%s).", names,
             events[index].reason[0] ? events[index].reason : event_status_name(&events[index]));
}

static void note_multiplexing(struct note_writer *writer, size_t index) {
    const row_list *rows = &writer->whole->tree;
    double least = 1;
    for (size_t i = 0; i < rows->count; i++) {
        double coverage = count_coverage(&rows->items[i]->counts[index]);
        least = coverage < least ? coverage : least;
    }
    if (least < 1)
        note_add(
            writer, CAUTION, "multiplexed",
            "%.200s shared a hardware counter, and is scaled up from as little as %s of the time.",
            writer->profile->events.items[index].name, units_percent(least).text);
}

static void note_write_back(struct note_writer *writer) {
    const struct profile *profile = writer->profile;
    bool counts_faults = false;
    for (size_t i = 0; i < profile->events.count; i++)
        counts_faults |= strstr(profile->events.items[i].name, "faults") != NULL;
    if (counts_faults && profile->flags & PROCESS_ON_DISK)
        note_add(
            writer, NOTE, "write-back",
            "Page faults may include a few of perfregion's own, from each time the kernel wrote "
            "the profile to disk. For exact counts, use 'perfregion run' or a directory on tmpfs.");
}

static void note_event(struct note_writer *writer, size_t index) {
    const struct profile_event *event = &writer->profile->events.items[index];
    if (event->status != EVENT_OK) {
        note_missing_event(writer, index);
        return;
    }
    if (event->missing_threads)
        note_add(writer, WARNING, "partial-event", "%.200s is missing for %zu of %zu threads (%s).",
                 event->name, event->missing_threads,
                 event->missing_threads + event->counting_threads,
                 event->reason[0] ? event->reason : "not counted there");
    else if (event->reason[0])
        note_add(writer, NOTE, "limited-event", "%.200s: %s.", event->name, event->reason);
    else if (event->flags & EVENT_USER_ONLY)
        note_add(writer, NOTE, "limited-event", "%.200s leaves out the kernel.", event->name);
    note_multiplexing(writer, index);
}

void note_events(struct note_writer *writer) {
    for (size_t i = 0; i < writer->profile->events.count; i++)
        note_event(writer, i);
    note_write_back(writer);
}
