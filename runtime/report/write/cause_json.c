#include "report/write/cause_json.h"

enum { MOST_LINES = 100, MOST_WAITS = 100 };

static void write_place(struct json *json, const struct function_frame *frame) {
    json_string(json, "file", *frame->file ? frame->file : NULL);
    json_uint_if(json, "line", frame->line, frame->line);
    json_string(json, "function", frame->name);
}

void write_json_lines(struct json *json, const struct line_list *list) {
    json_begin_array(json, "lines", JSON_INLINE);
    for (size_t i = 0; i < list->lines.count && i < MOST_LINES; i++) {
        json_begin_object(json, NULL, JSON_INLINE);
        write_place(json, list->lines.items[i]->location->own_frame);
        json_uint(json, "samples", list->lines.items[i]->samples);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_stack(struct json *json, struct call_stack stack) {
    json_begin_array(json, "stack", JSON_INLINE);
    for (size_t i = 0; i < stack.depth; i++)
        for (size_t k = 0; k < stack.locations[i]->frame_count; k++) {
            json_begin_object(json, NULL, JSON_INLINE);
            write_place(json, &stack.locations[i]->frames[k]);
            json_end_object(json);
        }
    json_end_array(json);
}

static void write_wait(struct json *json, const struct wait_sum *sum) {
    static const char *const kinds[WAIT_KINDS] = {
        [WAIT_OTHER] = "other", [WAIT_LOCK] = "lock", [WAIT_CONDITION] = "condition",
        [WAIT_JOIN] = "join",   [WAIT_IO] = "io",     [WAIT_SLEEP] = "sleep"};
    const struct wait_cause *wait = sum->cause;
    json_string(json, "kind", kinds[wait->kind]);
    json_string(json, "on", *wait->on ? wait->on : NULL);
    json_uint(json, "ns", sum->ns);
    write_stack(json, wait->stack);
    if (!wait->holder.tid) {
        json_null(json, "holder");
        return;
    }
    json_begin_object(json, "holder", JSON_INLINE);
    json_uint(json, "tid", (uint32_t)wait->holder.tid);
    json_string(json, "region", wait->holders_region ? wait->holders_region->name : NULL);
    json_string(json, "tag", holder_tag(sum));
    write_stack(json, wait->holder_stack);
    json_end_object(json);
}

void write_json_waits(struct json *json, const wait_list *waits) {
    json_begin_array(json, "waits", JSON_INLINE);
    for (size_t i = 0; i < waits->count && i < MOST_WAITS; i++) {
        json_begin_object(json, NULL, JSON_INLINE);
        write_wait(json, waits->items[i]);
        json_end_object(json);
    }
    json_end_array(json);
}

void write_json_stuck(struct json *json, const struct causes *causes) {
    json_begin_array(json, "stuck", JSON_LINES);
    for (size_t i = 0; i < causes->stacks.waits.count; i++) {
        const struct wait_cause *wait = causes->stacks.waits.items[i];
        if (!(wait->flags & WAIT_STUCK))
            continue;
        json_begin_object(json, NULL, JSON_INLINE);
        json_uint(json, "pid", (uint32_t)wait->origin.pid);
        json_uint(json, "tid", (uint32_t)wait->origin.tid);
        write_wait(json, &(struct wait_sum){wait, wait->ns, .at = wait->longest_at});
        json_end_object(json);
    }
    json_end_array(json);
}
