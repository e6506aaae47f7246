#include "core/profile.h"

#include "base/memory.h"
#include "core/slow_path.h"
#include "format/writer.h"
#include "storage/drain.h"
#include "storage/launcher_link.h"
#include "storage/storage.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static uint32_t repeat;
static bool has_launcher, started, is_fork;

unsigned profile_init(void) {
    const struct settings *settings = &process.settings;
    if (!storage_init(settings->output))
        return 0;
    identity_job(&process.job);
    has_launcher = launcher_link_init(&process.job, &repeat);
    process.events = counters_init(settings->events);
    process.slot_count = process.events->slot_count;
    if (settings->sample_hz)
        sampler_init(has_launcher);
    return MODE_STATISTICS | (process.slot_count ? MODE_COUNTERS : 0) |
           (settings->trace ? MODE_TRACE : 0) | (settings->sample_hz ? MODE_SAMPLE : 0);
}

bool profile_describe_process(struct process_record record, record_sink *sink, void *context) {
    char host[IDENTITY_HOST_SIZE], name[NAME_MAX + 1];
    identity_host(host);
    snprintf(name, sizeof name, "%s", program_invocation_short_name);
    if (!*process.job.run_id)
        identity_job(&process.job);
    record.header = record_header(RECORD_PROCESS, sizeof record, 0);
    record.pid = getpid();
    record.rank = process.job.rank;
    record.repeat = repeat;
    return sink(context, &record.header, (const char *[]){process.job.run_id, host, name, NULL});
}

static bool store_process_record(void *unused, const struct record_header *record,
                                 const char *const *strings) {
    (void)unused;
    struct chunk *chunk = NULL;
    struct process_record *stored =
        storage_reserve(&chunk, record_header_with_strings(record, strings));
    if (!stored)
        return false;
    record_copy_with_strings(&stored->header, record, strings);
    chunk_commit(chunk);
    process.record = stored;
    return true;
}

static bool log_events(void) {
    for (uint32_t i = 0; i < process.events->count; i++) {
        const struct counted_event *event = &process.events->events[i];
        struct event_record record = {record_header(RECORD_EVENT, sizeof record, 0), i,
                                      event->status, event->flags, event->slot};
        const char *strings[] = {event->name, event->reason ? event->reason : "", NULL};
        if (!storage_log(NULL, &record.header, strings))
            return false;
    }
    return true;
}

static bool store_first_records(void) {
    struct process_record record = *process.record;
    record.slot_count = process.slot_count;
    record.flags |= (process.modes & MODE_TRACE ? PROCESS_TRACED : 0) |
                    (process.modes & MODE_SAMPLE ? PROCESS_SAMPLED : 0);
    struct clock_record clock = clock_record_now();
    if (profile_describe_process(record, store_process_record, NULL) && log_events() &&
        storage_log(NULL, &clock.header, (const char *[]){NULL}))
        return true;
    process_count_loss(LOSS_NO_MEMORY);
    return false;
}

bool profile_start(void) {
    if (started || !(process.modes & MODE_STATISTICS))
        return started;
    struct storage_place place;
    if (!storage_open(&place) || !store_first_records()) {
        process_remove_modes(MODES_OF_PROFILE);
        return false;
    }
    /* If the process then dies with no launcher, its file at least says whose it was. */
    storage_flush();
    if (process.modes & MODE_SAMPLE)
        sampler_start_process(&(struct sampler_setup){process.settings.sample_hz, place.directory,
                                                      place.process_nonce,
                                                      storage_is_shared() ? launcher_tell : NULL});
    return started = true;
}

static bool store_thread_record(struct thread *thread) {
    struct thread_record *record = storage_reserve(&thread->state, thread->record->header);
    if (!record)
        return false;
    *record = *thread->record;
    chunk_commit(thread->state);
    thread->record = record;
    return true;
}

void profile_start_thread(struct thread *thread) {
    process_lock();
    bool wanted = profile_start(), stored = wanted && store_thread_record(thread);
    process_unlock();
    if (!stored || !statistics_start(&thread->statistics, thread->record)) {
        thread->unrecorded = wanted;
        return;
    }
    thread->top->path = thread->statistics.root;
    if (process.modes & MODE_COUNTERS)
        counters_start_thread(&thread->counters, thread->record);
    if (process.modes & MODE_SAMPLE)
        sampler_start_thread(&thread->sampler, thread->record->index);
    thread->modes |= process.modes & MODES_OF_PROFILE;
}

void profile_stop_thread(struct thread *thread) {
    if (thread->modes & MODE_SAMPLE)
        sampler_stop_thread(&thread->sampler);
    if (thread->modes & MODE_COUNTERS)
        counters_stop_thread(&thread->counters);
    statistics_stop(&thread->statistics);
    process_lock();
    storage_seal(thread->trace);
    storage_seal(thread->state);
    process_unlock();
}

static struct node *add_node(struct thread *thread, struct node *parent, uint32_t region) {
    struct record_header header = record_header(RECORD_NODE, sizeof(struct node_record),
                                                process.slot_count * sizeof(uint64_t));
    process_lock();
    struct node_record *record =
        regions_publish(region) ? storage_reserve(&thread->state, header) : NULL;
    process_unlock();
    struct node *node =
        record ? statistics_add_node(&thread->statistics, parent, region, record) : NULL;
    if (node)
        chunk_commit(thread->state);
    return node;
}

bool profile_add_branch(struct thread *thread, struct node *from, uint32_t region) {
    if (!statistics_make_room_for_branch(&thread->statistics))
        return false;
    struct node *to = statistics_find_ancestor(from, region);
    if (!to && !(to = add_node(thread, from, region)))
        return false;
    statistics_add_branch(&thread->statistics, from, region, to);
    return true;
}

bool profile_add_octave(struct thread *thread, struct node *node, uint64_t duration) {
    process_lock();
    struct histogram_record *record =
        storage_reserve(&thread->state, record_header(RECORD_HISTOGRAM, sizeof *record, 0));
    process_unlock();
    if (!record)
        return false;
    statistics_add_octave(node, duration, record);
    chunk_commit(thread->state);
    return true;
}

bool profile_renew_trace(struct thread *thread) {
    process_lock();
    storage_seal(thread->trace);
    struct chunk *chunk = thread->trace = storage_take(CHUNK_TRACE);
    process_unlock();
    if (!chunk)
        return false;
    chunk->thread = thread->record->index;
    chunk->slot_count = process.slot_count;
    memory_prefault(chunk->data, chunk->capacity);
    return true;
}

void profile_finish(void) {
    struct slow_path slow;
    slow_path_begin(&slow, NULL);
    process_lock();
    /* With no launcher to say that no region ran, an empty profile does. */
    if (started || (!has_launcher && !is_fork && profile_start())) {
        for (struct thread *thread = threads_first(); thread; thread = thread->next)
            thread_refresh_name(thread);
        storage_finish();
    }
    process_unlock();
    if (started && (process.modes & MODE_SAMPLE))
        sampler_finish_process();
    slow_path_end(&slow);
}

void profile_forget_thread(struct thread *thread) {
    if (thread->modes & MODE_SAMPLE)
        sampler_forget_thread(&thread->sampler);
    if (thread->modes & MODE_COUNTERS)
        counters_forget_thread(&thread->counters);
    statistics_stop(&thread->statistics);
}

void profile_forget(void) {
    if (process.modes & MODE_SAMPLE)
        sampler_forget_process();
    storage_forget();
    started = false;
    is_fork = true;
}
