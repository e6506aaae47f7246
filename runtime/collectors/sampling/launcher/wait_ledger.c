#include "collectors/sampling/launcher/wait_ledger.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_IN_DETAIL = 20000, MOST_SLEEPS = 200000 };

struct wait_entry *ledger_entry(struct wait_ledger *ledger, const struct wait_sight *sight) {
    struct wait_sight key = *sight;
    if (ledger->entries.count >= MOST_IN_DETAIL && !key.record.flags &&
        !map_get(&ledger->by_sight, &key, sizeof key)) {
        key.record.holder_tid = 0;
        key.record.holder_thread = key.record.holder_node = key.record.holder_depth = 0;
        key.object = key.object.file ? key.object : (struct data_address){0};
        memset(key.on, 0, sizeof key.on);
        memset(key.holder_locations, 0, sizeof key.holder_locations);
    }
    struct wait_entry *entry =
        map_try_object(&ledger->pool, &ledger->by_sight, &key, sizeof key, sizeof *entry);
    if (!entry || (!entry->id && !ARRAY_TRY_PUSH(&ledger->pool, ledger->entries, entry, NULL)))
        return NULL;
    if (!entry->id)
        *entry = (struct wait_entry){key, .id = (uint32_t)ledger->entries.count};
    return entry;
}

struct wait_entry *ledger_unseen_entry(struct wait_ledger *ledger, struct sample_label label) {
    struct wait_sight sight;
    memset(&sight, 0, sizeof sight);
    sight.record.label = label;
    return ledger_entry(ledger, &sight);
}

static int longest_first(const void *left, const void *right) {
    return COMPARE(((const struct kept_sleep *)right)->record.ns,
                   ((const struct kept_sleep *)left)->record.ns);
}

static void keep_first_sleeps(struct wait_ledger *ledger, size_t count) {
    while (ledger->sleeps.count > count)
        free(ledger->sleeps.items[--ledger->sleeps.count].holders_tag);
}

void ledger_clear(struct wait_ledger *ledger) {
    keep_first_sleeps(ledger, 0);
    pool_clear(&ledger->pool);
}

void ledger_add_sleep(struct wait_ledger *ledger, struct wait_entry *entry, uint64_t start,
                      uint64_t ns, const struct call_tag *holders_tag) {
    if (!entry)
        return;
    entry->ns += ns;
    if (ns > entry->longest_ns) {
        entry->longest_ns = ns;
        entry->longest_at = start + ns / 2;
    }
    if (ledger->sleeps.count == MOST_SLEEPS) {
        ARRAY_SORT(ledger->sleeps, longest_first);
        ledger->shortest_kept_ns = ledger->sleeps.items[MOST_SLEEPS / 2].record.ns + 1;
        keep_first_sleeps(ledger, MOST_SLEEPS / 2);
    }
    const struct kept_sleep sleep = {.record = {.wait = entry->id, .start = start, .ns = ns}};
    if (ns >= ledger->shortest_kept_ns &&
        ARRAY_TRY_PUSH(&ledger->pool, ledger->sleeps, sleep, NULL) && *holders_tag->text)
        ledger->sleeps.items[ledger->sleeps.count - 1].holders_tag = strdup(holders_tag->text);
}

static void emit_sleep(const struct kept_sleep *sleep, struct record_sink sink) {
    struct {
        struct sleep_record fields;
        char tag[FORMAT_TAG_SIZE];
    } record = {sleep->record, ""};
    const char *end = sleep->holders_tag ? stpcpy(record.tag, sleep->holders_tag) + 1 : record.tag;
    record.fields.header =
        sample_record_header(RECORD_SLEEP, sizeof record.fields, (size_t)(end - record.tag));
    sink.take(sink.context, &record.fields.header);
}

static void emit_entry(const struct wait_entry *entry, struct unwinder *unwinder,
                       struct record_sink sink) {
    const struct wait_sight *sight = &entry->sight;
    struct {
        struct wait_record fields;
        char tail[2 * sizeof sight->locations + sizeof sight->on + sizeof(uint64_t)];
    } record = {sight->record, ""};
    char *end = mempcpy(record.tail, sight->locations, sight->record.depth * sizeof(uint32_t));
    end = mempcpy(end, sight->holder_locations, sight->record.holder_depth * sizeof(uint32_t));
    if (sight->object.address)
        unwinder_name_data(unwinder, sight->object, end, sizeof sight->on);
    else
        memcpy(end, sight->on, sizeof sight->on);
    record.fields.header = sample_record_header(RECORD_WAIT, sizeof record.fields,
                                                (size_t)(end - record.tail) + strlen(end) + 1);
    record.fields.id = entry->id;
    record.fields.ns = entry->ns;
    record.fields.longest_ns = entry->longest_ns;
    record.fields.longest_at = entry->longest_at;
    sink.take(sink.context, &record.fields.header);
}

void ledger_emit(struct wait_ledger *ledger, struct unwinder *unwinder, struct record_sink sink) {
    for (size_t i = 0; i < ledger->entries.count; i++)
        emit_entry(ledger->entries.items[i], unwinder, sink);
    for (size_t i = 0; i < ledger->sleeps.count; i++)
        emit_sleep(&ledger->sleeps.items[i], sink);
    const struct waits_end_record end = {sample_record_header(RECORD_WAITS_END, sizeof end, 0),
                                         ledger->shortest_kept_ns, sleeper_was_denied(), 0};
    sink.take(sink.context, &end.header);
}
