#include "report/stacks/stacks.h"

#include "base/globs.h"
#include "report/read/samples.h"
#include "report/stacks/source.h"
#include "report/util/units.h"

#include <string.h>

const char *stacks_string(struct stacks *stacks, const char *text) {
    void **slot = map_slot(&stacks->pool, &stacks->strings, text, strlen(text));
    if (!*slot)
        *slot = pool_string(&stacks->pool, text);
    return *slot;
}

const char *stacks_region_name(struct stacks *stacks, const struct profile_region *region) {
    void **slot = map_slot(&stacks->pool, &stacks->region_names, &region->id, sizeof region->id);
    if (!*slot)
        *slot = (void *)stacks_string(stacks, region_label(&stacks->pool, region));
    return *slot;
}

static bool strings_of(const struct location_record *record, const char **strings) {
    size_t skipped = record->frame_count * sizeof(uint32_t);
    return record->frame_count && record->frame_count <= SAMPLE_MAX_INLINED &&
           record_strings_after(&record->header, skipped, strings, 2 + 3 * record->frame_count);
}

static struct location *new_location(struct stacks *stacks, const struct location_record *record,
                                     const char *const *strings) {
    struct location *location = pool_alloc(
        &stacks->pool, sizeof *location + record->frame_count * sizeof *location->frames);
    ARRAY_PUSH(&stacks->pool, stacks->locations, location);
    const char *name = basename(strings[0]), *excluded = stacks->excluded_libraries;
    *location = (struct location){.id = (uint32_t)stacks->locations.count,
                                  .binary = stacks_string(stacks, strings[0]),
                                  .build_id = stacks_string(stacks, strings[1]),
                                  .address = record->address,
                                  .start = record->start,
                                  .limit = record->limit,
                                  .offset = record->offset,
                                  .in_library = strstr(name, ".so") || *strings[0] != '/',
                                  .excluded = excluded && globs_match(excluded, name),
                                  .built_ns = RECORD_FIELD(record, built_ns),
                                  .line_digest = RECORD_FIELD(record, line_digest),
                                  .frame_count = record->frame_count};
    for (size_t i = 0; i < location->frame_count; i++) {
        struct function_frame *frame = &location->frames[i];
        frame->name = stacks_string(stacks, strings[2 + 3 * i]);
        frame->symbol = stacks_string(stacks, strings[3 + 3 * i]);
        frame->file = stacks_string(stacks, strings[4 + 3 * i]);
        memcpy(&frame->line, (const char *)record_tail(&record->header) + i * sizeof frame->line,
               sizeof frame->line);
        if (!location->own_frame && source_is_users(location->binary, frame->file, frame->line))
            location->own_frame = frame;
    }
    if (record->flags & LOCATION_FILE_CHANGED)
        stacks->changed_binary = location->binary;
    return location;
}

/* Processes and ranks share a location if all but its id agrees. */
static void take_location(struct stacks *stacks, const struct location_record *record) {
    const char *strings[2 + 3 * SAMPLE_MAX_INLINED];
    if (record->id != stacks->locations_of_file.count + 1 || !strings_of(record, strings))
        return;
    size_t content = offsetof(struct location_record, frame_count);
    void **slot = map_slot(&stacks->pool, &stacks->locations_by_content,
                           (const char *)record + content, record->header.size - content);
    if (!*slot)
        *slot = new_location(stacks, record, strings);
    ARRAY_PUSH(&stacks->pool, stacks->locations_of_file, *slot);
}

static bool find_locations(const struct stacks *stacks, const struct stack_record *record,
                           struct stack *stack) {
    for (size_t i = 0; i < record->depth; i++) {
        uint32_t id;
        memcpy(&id, (const char *)record_tail(&record->header) + i * sizeof id, sizeof id);
        if (!id || id > stacks->locations_of_file.count)
            return false;
        const struct location *location = stacks->locations_of_file.items[id - 1];
        if (!location->excluded)
            stack->locations[stack->depth++] = location;
    }
    return true;
}

static void take_stack(struct stacks *stacks, const struct stack_record *record) {
    /* The cap keeps every sum of counts exact, and within pprof's signed range. */
    const uint64_t most_samples = UINT64_C(1) << 52;
    struct stack stack = {
        .count = record->count, .period_ns = record->label.period_ns, .flags = record->label.flags};
    if (!stack.count || !stacks->find_origin(stacks->context, &record->label, &stack.origin))
        return;
    bool sound = record->depth <= SAMPLE_MAX_DEPTH &&
                 stack.count < most_samples - stacks->samples &&
                 record->depth * sizeof(uint32_t) <= record_tail_size(&record->header);
    if (sound)
        stack.locations = pool_alloc(&stacks->pool, record->depth * sizeof(void *));
    if (sound && find_locations(stacks, record, &stack)) {
        ARRAY_PUSH(&stacks->pool, stacks->list, stack);
        stacks->samples += stack.count;
        stacks->has_waits |= (stack.flags & SAMPLE_WAITING) != 0;
        stacks->cpu_ns += (double)stack.count * stack.period_ns;
    } else {
        stacks->unreadable_samples = add_capped(stacks->unreadable_samples, stack.count);
    }
}

size_t stack_find_own(const struct location *const *locations, size_t depth) {
    size_t place = 0;
    while (place < depth && !locations[place]->own_frame)
        place++;
    return place;
}

static bool read_call_stack(struct stacks *stacks, const char *ids, size_t depth,
                            struct call_stack *stack) {
    stack->locations = pool_alloc(&stacks->pool, (depth + 1) * sizeof(void *));
    for (uint32_t id; stack->depth < depth;
         stack->locations[stack->depth++] = stacks->locations_of_file.items[id - 1]) {
        memcpy(&id, ids + stack->depth * sizeof id, sizeof id);
        if (!id || id > stacks->locations_of_file.count)
            return false;
    }
    return true;
}

static struct wait_cause *read_wait(struct stacks *stacks, const struct wait_record *record) {
    const char *ids = record_tail(&record->header), *on;
    struct wait_cause wait = {.kind = record->kind < WAIT_KINDS ? record->kind : WAIT_OTHER,
                              .flags = record->flags,
                              .ns = record->ns,
                              .longest_ns = record->longest_ns,
                              .longest_at = record->longest_at};
    const struct sample_label holder = {record->label.process_nonce, record->holder_thread,
                                        .node = record->holder_node};
    if ((!stacks->find_origin(stacks->context, &record->label, &wait.origin) &&
         !(record->flags & WAIT_STUCK)) ||
        !record_strings_after(&record->header,
                              ((size_t)record->depth + record->holder_depth) * sizeof(uint32_t),
                              &on, 1) ||
        !read_call_stack(stacks, ids, record->depth, &wait.stack) ||
        !read_call_stack(stacks, ids + record->depth * sizeof(uint32_t), record->holder_depth,
                         &wait.holder_stack))
        return NULL;
    stacks->find_origin(stacks->context, &holder, &wait.holder);
    wait.holder.tid = record->holder_tid;
    const struct profile_node *running =
        wait.holder.thread ? thread_place(wait.holder.thread, wait.holder.node).running : NULL;
    wait.holders_region = running ? running->region : NULL;
    wait.on = stacks_string(stacks, on);
    if (record->flags) {
        wait.origin.pid = record->pid;
        wait.origin.tid = record->tid;
    }
    return pool_copy(&stacks->pool, &wait, sizeof wait);
}

static void take_wait(struct stacks *stacks, const struct wait_record *record) {
    if (record->id == 1)
        stacks->waits_of_file.count = 0;
    if (record->id != stacks->waits_of_file.count + 1)
        return;
    struct wait_cause *wait = read_wait(stacks, record);
    ARRAY_PUSH(&stacks->pool, stacks->waits_of_file, wait);
    if (wait)
        ARRAY_PUSH(&stacks->pool, stacks->waits, wait);
}

static void take_sleep(struct stacks *stacks, const struct sleep_record *record) {
    struct wait_cause *wait = record->wait && record->wait <= stacks->waits_of_file.count
                                  ? stacks->waits_of_file.items[record->wait - 1]
                                  : NULL;
    if (!wait)
        return;
    const char *tag;
    const bool has_tag = record_strings_after(&record->header, 0, &tag, 1) && *tag;
    const struct seen_sleep sleep = {record->start, record->ns,
                                     has_tag ? stacks_string(stacks, tag) : NULL};
    ARRAY_PUSH(&stacks->pool, wait->sleeps, sleep);
}

static void take_record(struct stacks *stacks, const struct record_header *record) {
    const struct location_record *location = RECORD_AS(struct location_record, record);
    if (record->type == RECORD_LOCATION && location) {
        if (location->id == 1)
            stacks->locations_of_file.count = 0;
        take_location(stacks, location);
    } else if (record->type == RECORD_STACK && RECORD_AS(struct stack_record, record)) {
        take_stack(stacks, (const void *)record);
    } else if (record->type == RECORD_WAIT && record_is_whole(record)) {
        take_wait(stacks, (const void *)record);
    } else if (record->type == RECORD_SLEEP && record_is_whole(record)) {
        take_sleep(stacks, (const void *)record);
    }
}

static bool origin_in_thread(const void *profile, const struct sample_label *label,
                             struct stack_origin *origin) {
    const struct profile_thread *thread =
        sampled_thread(profile, label->process_nonce, label->thread);
    if (thread)
        *origin = (struct stack_origin){thread_place(thread, label->node).path,
                                        thread->name,
                                        thread->process->pid,
                                        thread->tid,
                                        thread,
                                        label->node};
    return thread;
}

static bool origin_in_region(const void *profile, const struct sample_label *label,
                             struct stack_origin *origin) {
    return origin_in_thread(profile, label, origin) && origin->path;
}

struct loading {
    struct stacks *stacks;
    struct unwinder *unwinder;
};

static bool take_from_file(void *context, const struct record_header *record) {
    struct loading *loading = context;
    if (record_is_raw(record))
        unwinder_take(loading->unwinder, record);
    else
        take_record(loading->stacks, record);
    return true;
}

/* What the unwinder could not keep is no loss of the recording's, so it is counted here. */
static void take_from_unwinder(void *context, const struct record_header *record) {
    struct stacks *stacks = context;
    struct sampling lost = {0};
    sampling_add_losses(&lost, record);
    stacks->unreadable_samples += lost.losses[SAMPLE_LOSS_SAMPLES];
    take_record(stacks, record);
}

void stacks_take_unwound(struct stacks *stacks, struct unwinder *unwinder,
                         struct progress *progress) {
    unwinder_rewind(unwinder);
    unwinder_finish(unwinder, (struct record_sink){take_from_unwinder, stacks}, progress);
    if (stacks->pool.quota->exceeded)
        quota_give_up(stacks->pool.quota);
}

static void destroy_unwinder(void *unwinder) {
    unwinder_destroy(unwinder);
}

static bool load(struct stacks *stacks, struct profile *profile, bool is_all,
                 perfregion_error *error) {
    *stacks = (struct stacks){.pool = {.quota = &profile->quota},
                              .sampling = &profile->sampling,
                              .find_origin = is_all ? origin_in_thread : origin_in_region,
                              .context = profile};
    struct loading loading = {stacks, unwinder_create(&profile->quota)};
    if (!loading.unwinder)
        quota_give_up(&profile->quota);
    DEFER(destroy_unwinder, loading.unwinder);
    unwinder_use_identities(loading.unwinder, &profile->identities_by_status);
    if (!scan_samples(profile, "Unwinding", take_from_file, &loading, error))
        return false;
    stacks_take_unwound(stacks, loading.unwinder, profile->progress);
    return true;
}

bool stacks_load(struct stacks *stacks, struct profile *profile, perfregion_error *error) {
    return load(stacks, profile, false, error);
}

bool stacks_load_all(struct stacks *stacks, struct profile *profile, perfregion_error *error) {
    return load(stacks, profile, true, error);
}

void stacks_explain(const struct stacks *stacks, note_taker *take, void *context) {
    char text[512];
    if (stacks->changed_binary) {
        snprintf(text, sizeof text,
                 "%.300s has changed or gone since it was loaded, so it has no symbols here.",
                 stacks->changed_binary);
        take(context, true, "changed-binary", text);
    }
    if (stacks->shortened_samples) {
        snprintf(text, sizeof text,
                 "In %s sample%s too deep to draw, recursion is merged and middle frames may be "
                 "left out; '-f folded' has them all.",
                 units_exact(stacks->shortened_samples).text, plural(stacks->shortened_samples));
        take(context, false, "deep-stacks", text);
    }
    if (stacks->unreadable_samples) {
        snprintf(text, sizeof text, "The stacks of %s sample%s could not be read.",
                 units_exact(stacks->unreadable_samples).text, plural(stacks->unreadable_samples));
        take(context, true, "unreadable-stacks", text);
    }
}
