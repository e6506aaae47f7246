#include "report/write/cause_words.h"

#include "report/util/units.h"

#include <string.h>

enum { MOST_LISTED = 8 };

const char *words_for_line(struct causes *causes, const struct function_frame *frame) {
    return pool_printf(&causes->stacks.pool, "%s:%u", basename(frame->file), frame->line);
}

/* The function that the user's code called there, or else that code's own. */
static const char *function_at(struct call_stack stack) {
    const size_t place = stack_find_own(stack.locations, stack.depth);
    const struct location *location = stack.locations[place < stack.depth ? place : 0];
    if (place < stack.depth && location->own_frame > location->frames)
        return location->own_frame[-1].name;
    if (place < stack.depth && place)
        location = stack.locations[place - 1];
    return location->frames[place < stack.depth && !place ? 0 : location->frame_count - 1].name;
}

static const char *at_line(struct causes *causes, struct call_stack stack) {
    const size_t place = stack_find_own(stack.locations, stack.depth);
    return place < stack.depth
               ? pool_printf(&causes->stacks.pool, " at %s",
                             words_for_line(causes, stack.locations[place]->own_frame))
               : "";
}

const char *words_for_wait(struct causes *causes, const struct wait_cause *wait) {
    struct pool *pool = &causes->stacks.pool;
    const char *at = at_line(causes, wait->stack);
    if (!wait->stack.depth && !*wait->on)
        return "waiting, where it could not be seen";
    if (wait->kind == WAIT_SLEEP)
        return pool_printf(pool, "sleeping%s", at);
    if (wait->kind == WAIT_JOIN && wait->holder.tid)
        return pool_printf(pool, "waiting for a thread to end%s", at);
    if (!*wait->on)
        return pool_printf(pool, "waiting in %s%s", function_at(wait->stack), at);
    if (wait->kind == WAIT_IO && wait->stack.depth)
        return pool_printf(pool, "waiting for %s in %s%s", wait->on, function_at(wait->stack), at);
    return pool_printf(pool, "waiting for %s%s%s",
                       wait->kind == WAIT_CONDITION ? "the condition "
                       : wait->kind == WAIT_LOCK && strncmp(wait->on, "0x", 2) == 0 ? "the lock "
                                                                                    : "",
                       wait->on, at);
}

const char *words_for_holder(struct causes *causes, const struct wait_sum *sum) {
    struct pool *pool = &causes->stacks.pool;
    const struct wait_cause *wait = sum->cause;
    if (!wait->holder.tid)
        return wait->kind == WAIT_LOCK ? "its holder is unknown" : NULL;
    const char *tag = holder_tag(sum);
    const char *text =
        pool_printf(pool, wait->kind == WAIT_JOIN ? "that is thread %d" : "held by thread %d",
                    wait->holder.tid);
    if (wait->holders_region)
        text = pool_printf(pool, "%s in %s", text, region_label(pool, wait->holders_region));
    if (tag)
        text = pool_printf(pool, "%s (%s)", text, tag);
    if (wait->holder_stack.depth)
        text = pool_printf(pool, "%s, in %s%s", text, function_at(wait->holder_stack),
                           at_line(causes, wait->holder_stack));
    return text;
}

const char *words_for_sleepers(struct causes *causes, const sleeper_list *group) {
    struct pool *pool = &causes->stacks.pool;
    const char *tids = "";
    for (size_t i = 0; i < group->count && i < MOST_LISTED; i++)
        tids = pool_printf(pool, "%s%s%d", tids, i ? ", " : "", group->items[i]->origin.tid);
    return group->count == 1
               ? pool_printf(pool, "thread %s", tids)
               : pool_printf(pool, "%s threads (%s%s)", units_exact(group->count).text, tids,
                             group->count > MOST_LISTED ? "..." : "");
}

const char *words_for_stack(struct causes *causes, struct call_stack stack) {
    const bool has_own = stack_find_own(stack.locations, stack.depth) < stack.depth;
    const char *text = "";
    for (size_t i = 0, listed = 0; i < stack.depth && listed < MOST_LISTED; i++) {
        const struct location *location = stack.locations[i];
        for (size_t k = 0; k < location->frame_count; k++) {
            const struct function_frame *frame = &location->frames[k];
            if (has_own && !source_is_users(location->binary, frame->file, frame->line))
                continue;
            text = pool_printf(&causes->stacks.pool, "%s%s%s", text, listed++ ? " < " : "",
                               frame->name);
            if (has_own)
                text = pool_printf(&causes->stacks.pool, "%s (%s)", text,
                                   words_for_line(causes, frame));
        }
    }
    return text;
}

const char *words_for_circle(struct causes *causes, const sleeper_list *circle) {
    struct pool *pool = &causes->stacks.pool;
    const char *text = pool_printf(pool, "thread %d", circle->items[0]->origin.tid);
    for (size_t i = 0; i < circle->count; i++)
        text = pool_printf(pool, "%s%s is %s, %s thread %d", text, i ? ", which" : "",
                           words_for_wait(causes, circle->items[i]),
                           circle->items[i]->kind == WAIT_JOIN ? "namely" : "held by",
                           circle->items[i]->holder.tid);
    return pool_printf(pool, "%s.", text);
}

const char *words_for_missing_lines(const struct causes *causes) {
    if (!(causes->profile->flags & PROCESS_SAMPLED))
        return "This profile has no samples; record it with 'perfregion run --sample'.";
    if (!causes->lines[0].samples)
        return "No sample fell in a region; give the regions more work, or raise the rate of "
               "--sample.";
    return causes->lines[0].lines.count
               ? NULL
               : "The samples have no lines; compile the program with -g, and do not strip it.";
}

const char *words_for_missing_waits(const struct causes *causes) {
    if (!causes->profile->sampling.has_waits)
        return "This profile has no waits; record it with 'perfregion run --sample-waits'.";
    return causes->stacks.waits.count ? NULL : "No thread slept in a region.";
}
