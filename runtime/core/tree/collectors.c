#include "core/tree/collectors.h"

#include <string.h>

#define AS_ROW(with, name, NAME, type, traits)                                                     \
    {&name##_collector, COLLECT_##NAME, offsetof(struct collector_states, name), sizeof(type)},

static const struct collector_row {
    const struct collector *hooks;
    unsigned bit;
    size_t state_offset, state_size;
} rows[] = {FOR_EACH_COLLECTOR(AS_ROW, )};

/* Goes through the rows in `set` that have this hook. */
#define FOR_ROWS_WITH(hook, set)                                                                   \
    for (const struct collector_row *row = rows; row < rows + COLLECTOR_COUNT; row++)              \
        if (((set)&row->bit) && row->hooks->hook)

static void *state_of(struct collector_states *states, const struct collector_row *row) {
    return states ? (char *)states + row->state_offset : NULL;
}

unsigned collectors_start(unsigned set, const struct settings *settings) {
    unsigned started = 0;
    FOR_ROWS_WITH (start, set)
        started |= row->hooks->start(settings) ? row->bit : 0;
    return started;
}

bool collectors_join_profile(unsigned set, struct process_record *record) {
    FOR_ROWS_WITH (join_profile, set)
        if (!row->hooks->join_profile(record))
            return false;
    return true;
}

void collectors_finish(unsigned set) {
    FOR_ROWS_WITH (finish, set)
        row->hooks->finish();
}

void collectors_stop(unsigned set) {
    FOR_ROWS_WITH (stop, set)
        row->hooks->stop();
}

void collectors_forget(unsigned set) {
    FOR_ROWS_WITH (forget, set)
        row->hooks->forget();
}

void collectors_note_site(unsigned set, bool is_probe, bool is_skipped) {
    FOR_ROWS_WITH (note_site, set)
        row->hooks->note_site(is_probe, is_skipped);
}

void collectors_note_pattern(unsigned set, size_t index, bool matched) {
    FOR_ROWS_WITH (note_pattern, set)
        row->hooks->note_pattern(index, matched);
}

void collectors_start_thread(struct collector_states *states, unsigned set,
                             struct thread_record *record) {
    FOR_ROWS_WITH (start_thread, set)
        row->hooks->start_thread(state_of(states, row), record);
}

void collectors_stop_thread(struct collector_states *states, unsigned set) {
    FOR_ROWS_WITH (stop_thread, set) {
        row->hooks->stop_thread(state_of(states, row));
        memset((char *)states + row->state_offset, 0, row->state_size);
    }
}

void collectors_forget_thread(struct collector_states *states, unsigned set) {
    FOR_ROWS_WITH (forget_thread, set)
        row->hooks->forget_thread(state_of(states, row));
}

void collectors_recover(struct collector_states *states, unsigned set) {
    FOR_ROWS_WITH (recover, set)
        row->hooks->recover(state_of(states, row));
}

void collectors_retag(struct collector_states *states, unsigned set, const char *tag) {
    FOR_ROWS_WITH (retag, set)
        row->hooks->retag(state_of(states, row), tag);
}

void collectors_rehearse(struct collector_states *states, unsigned set, struct chunk *scratch) {
    FOR_ROWS_WITH (rehearse, set)
        row->hooks->rehearse(state_of(states, row), scratch);
}

void collectors_pause(struct collector_states *states, unsigned set, unsigned in_region,
                      bool is_paused) {
    FOR_ROWS_WITH (pause, set)
        row->hooks->pause(in_region & row->bit ? state_of(states, row) : NULL, is_paused);
}

unsigned collectors_have_room(struct collector_states *states, unsigned set) {
    unsigned hopeful = 0;
    FOR_ROWS_WITH (has_room, set)
        hopeful |= row->hooks->has_room(state_of(states, row)) ? row->bit : 0;
    return hopeful;
}

unsigned collectors_keep_span(struct collector_states *states, unsigned set,
                              const struct edge *edge) {
    unsigned kept = 0;
    FOR_ROWS_WITH (keep_span, set)
        kept |= row->hooks->keep_span(state_of(states, row), edge) ? row->bit : 0;
    return kept;
}

void collectors_lose_span(struct collector_states *states, unsigned set) {
    FOR_ROWS_WITH (lose_span, set)
        row->hooks->lose_span(state_of(states, row));
}
