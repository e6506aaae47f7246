#include "counters/plan.h"

#include "base/warn.h"
#include "events/list.h"
#include "events/probe.h"
#include "events/usage.h"

_Static_assert((int)EVENT_LIST_MAX == (int)FORMAT_MAX_EVENTS, "a checked list must fit a profile");

struct counter_plan counter_plan;

static struct counted_events counted;
static struct event events[FORMAT_MAX_EVENTS];
static perfregion_error problems[FORMAT_MAX_EVENTS];

static int take_slots(uint32_t count) {
    counted.slot_count += count;
    return (int)(counted.slot_count - count);
}

/* The source of context switches, which is added when first needed. */
static struct counter_source *switch_source(void) {
    if (counter_plan.switch_counter == NO_SLOT) {
        /* It is read through a dummy event's records. */
        static struct event switches;
        switches = event_software(PERF_COUNT_SW_DUMMY);
        bool perf_allowed = event_probe(&switches, &counter_plan.denial);
        switches = event_software(PERF_COUNT_SW_CONTEXT_SWITCHES);
        counter_plan.switch_counter = (int)counter_plan.soft_count++;
        counter_plan.softs[counter_plan.switch_counter] =
            (struct counter_source){.how = {&switches, perf_allowed, true}, .slot = NO_SLOT};
    }
    return &counter_plan.softs[counter_plan.switch_counter];
}

static void plan_time(void) {
    counter_plan.needs_time = true;
    switch_source();
}

static uint32_t share_slot(int *slot) {
    if (*slot == NO_SLOT)
        *slot = take_slots(1);
    return (uint32_t)*slot;
}

static bool plan_own_source(struct event *event, struct counted_event *entry,
                            perfregion_error *problem) {
    uint32_t asked_modifiers = event->modifiers;
    struct soft_counter_plan how = {event, true, usage_has(event)};
    how.perf_allowed = event_probe(event, problem);
    if (!how.perf_allowed && !how.usage_allowed)
        return false;
    if (!how.perf_allowed) {
        counter_plan.denial = *problem;
    } else if (event->modifiers != asked_modifiers) {
        entry->flags |= EVENT_USER_ONLY;
    }
    bool timed = event_is_hardware(event);
    if (timed) {
        entry->flags |= EVENT_TIMED;
        plan_time();
    }
    struct counter_source *source = timed || event->parts[0].type == PERF_TYPE_TRACEPOINT
                                        ? &counter_plan.pmus[counter_plan.pmu_count++]
                                        : &counter_plan.softs[counter_plan.soft_count++];
    *source = (struct counter_source){how, take_slots(timed ? 3 : 1), 1u << counted.count, timed};
    entry->slot = (uint32_t)source->slot;
    return true;
}

static bool plan_event(struct event *event, struct counted_event *entry,
                       perfregion_error *problem) {
    if (event_is_clock(event)) {
        plan_time();
        entry->flags = EVENT_NANOSECONDS;
        entry->slot = share_slot(&counter_plan.time_slot);
    } else if (event_is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES)) {
        entry->slot = share_slot(&switch_source()->slot);
    } else {
        return plan_own_source(event, entry, problem);
    }
    return true;
}

static enum event_status status_of(int kind) {
    if (kind == PERFREGION_ERROR_FORBIDDEN)
        return EVENT_FORBIDDEN;
    if (kind == PERFREGION_ERROR_UNSUPPORTED || kind == PERFREGION_ERROR_KERNEL)
        return EVENT_UNSUPPORTED;
    return kind ? EVENT_FAILED : EVENT_OK;
}

static void add_event(const struct event_cursor *cursor, bool only_if_supported) {
    struct event *event = &events[counted.count];
    struct counted_event *entry = &counted.events[counted.count];
    perfregion_error *problem = &problems[counted.count];
    *entry = (struct counted_event){.name = event->name};
    bool planned = event_list_parse(cursor, event, problem) && plan_event(event, entry, problem);
    int kind = planned ? 0 : problem->kind;
    if (kind == PERFREGION_ERROR_UNKNOWN_EVENT)
        warn_always("%s", problem->message);
    entry->status = status_of(kind);
    entry->reason = kind ? problem->message : "";
    if (entry->status != EVENT_UNSUPPORTED || !only_if_supported)
        counted.count++;
}

const struct counted_events *counters_init(const char *list) {
    struct clock_pair start = clock_pair_now();
    counted = (struct counted_events){0};
    counter_plan = (struct counter_plan){.time_slot = NO_SLOT, .switch_counter = NO_SLOT};
    for (struct event_cursor cursor = {.rest = list ? list : DEFAULT_EVENTS};
         event_list_next(&cursor);) {
        if (counted.count == FORMAT_MAX_EVENTS) {
            warn_always("only %d events can be counted; leaving out '%s' and any that follow",
                        FORMAT_MAX_EVENTS, cursor.text);
            break;
        }
        add_event(&cursor, !list);
    }
    if (counter_plan.needs_time)
        cpu_time_calibrate(&start);
    counter_plan.has_three_slots = counted.slot_count == 3 && counter_plan.time_slot == 0 &&
                                   counter_plan.soft_count == 2 && counter_plan.pmu_count == 0;
    return &counted;
}
