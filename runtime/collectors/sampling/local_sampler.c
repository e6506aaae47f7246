#include "collectors/sampling/local_sampler.h"

#include "base/background.h"
#include "base/descriptor.h"
#include "base/directory.h"
#include "base/flag.h"
#include "base/memory.h"
#include "base/thread_sanitizer.h"
#include "base/warn.h"
#include "collectors/sampling/cpu_rings.h"
#include "collectors/sampling/preemptions.h"
#include "collectors/sampling/promptness.h"
#include "collectors/sampling/recorded_threads.h"
#include "collectors/sampling/recorder.h"
#include "format/block_buffer.h"
#include "format/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { IDLE_INTERVAL_NS = 100000000 };

/* A thread that has opened its own ring, or was refused one, and is not yet in the recorder. */
struct arrival {
    struct arrival *next;
    struct sampling_request request;
    struct recorded_thread *thread;
    perfregion_error refusal;
};

struct local_sampler {
    pthread_mutex_t lock; /* held over file work, so no edge waits for it */
    struct arrival *_Atomic arrivals;
    struct background drainer;
    int drainer_failure; /* an errno */
    bool drainer_started, drainer_is_prompt;
    atomic_bool recording;
    uint64_t wakes_sites_at_ns; /* for a budget, in a launcher's stead; or 0 */
    struct recorder *recorder;
    struct descriptor file;
    char path[PATH_MAX + FORMAT_FILE_NAME_SIZE];
    struct block_buffer block;
    struct unread_files unread_files;
};

static struct local_sampler *local;
static bool forked;

/* The program may have closed the file, and given its number to one of its own. */
static void keep_file_open(void) {
    if (!local->recording || descriptor_is_intact(&local->file))
        return;
    local->block.file =
        move_out_of_the_way(open(local->path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOFOLLOW));
    descriptor_remember(&local->file, local->block.file);
}

static void take_record(void *context, const struct record_header *record) {
    (void)context;
    if (!local->recording)
        return;
    block_buffer_take(&local->block, record);
    if (record->type == RECORD_MAPPING)
        unread_files_note(&local->unread_files, (const void *)record);
}

/* Under the lock. Returns the nanoseconds within which it should be called again. */
static uint64_t drain_rings(void) {
    keep_file_open();
    for (struct arrival *arrival = atomic_exchange(&local->arrivals, NULL), *next; arrival;
         arrival = next) {
        thread_sanitizer_acquire(arrival);
        next = arrival->next;
        recorder_add_thread(local->recorder, &arrival->request, arrival->thread, &arrival->refusal);
        memory_unmap(arrival, sizeof *arrival);
    }
    return recorder_drain(local->recorder);
}

static void flush_and_unlock(void) {
    block_buffer_flush(&local->block);
    if (local->block.error)
        WARN_ONCE("cannot write samples to %s: %s", local->path, errno_text(local->block.error));
    pthread_mutex_unlock(&local->lock);
}

static uint64_t drain(void *context) {
    (void)context;
    pthread_mutex_lock(&local->lock);
    if (!local->drainer_is_prompt && cpu_rings_are_in_use(local->recorder->cpu_rings)) {
        ask_for_prompt_turns();
        local->drainer_is_prompt = true;
    }
    uint64_t interval = drain_rings();
    if (!local->recording)
        interval = IDLE_INTERVAL_NS;
    else if (local->wakes_sites_at_ns && clock_ns() >= local->wakes_sites_at_ns) {
        flag_ask();
        local->wakes_sites_at_ns = clock_ns() + FLAG_RETRY_MS * UINT64_C(1000000);
    }
    flush_and_unlock();
    return interval;
}

void local_sampler_prepare(int frequency) {
    if (local || !(local = memory_map(sizeof *local)))
        return;
    pthread_mutex_init(&local->lock, NULL);
    local->drainer.work = drain;
    local->recorder = recorder_create((struct record_sink){take_record, NULL}, getpid());
    if (!local->recorder) {
        local = NULL;
        return;
    }
    recorder_follow_libraries(local->recorder, false);
    cpu_rings_open_inherited(local->recorder->cpu_rings, pace_period_of((uint32_t)frequency));
}

/* Starting a thread calls malloc, so it waits for this constructor: an earlier first region could
 * be inside the program's own malloc. A forked child starts it at its first region, when libc has
 * the parent's to reuse. */
__attribute__((constructor(102))) static void start_drainer(void) {
    if (!local || local->drainer_started)
        return;
    local->drainer_started = true;
    /* ThreadSanitizer ends a program that starts a thread after a fork. */
    if (forked && thread_sanitizer_is_loaded())
        local->drainer_failure = EOPNOTSUPP;
    else
        local->drainer_failure = background_start(&local->drainer) ? 0 : errno;
}

static bool create_file(struct storage_place place) {
    char name[FORMAT_FILE_NAME_SIZE];
    format_file_name(name, getpid(), place.process_nonce, SAMPLES_FILE_KIND);
    snprintf(local->path, sizeof local->path, "%s/%s", place.directory, name);
    int directory = directory_make_and_open(place.directory);
    int file = directory < 0 ? -1 : format_create_file(directory, name, place.process_nonce);
    if (file < 0)
        local->block.error = errno;
    if (directory >= 0)
        close(directory);
    local->block.file = move_out_of_the_way(file);
    return descriptor_remember(&local->file, local->block.file);
}

void local_sampler_start(struct storage_place place, int frequency, bool wakes_sites) {
    bool constructor_will_start_drainer = local != NULL;
    local_sampler_prepare(frequency);
    if (!local)
        return;
    if (!constructor_will_start_drainer)
        start_drainer();
    pthread_mutex_lock(&local->lock);
    drain_rings(); /* drops what the snapshot will have anyway */
    local->recording = create_file(place);
    local->wakes_sites_at_ns = wakes_sites ? clock_ns() : 0;
    mappings_snapshot(&local->recorder->mappings, place.process_nonce, getpid(), 0,
                      local->recorder->sink);
    flush_and_unlock();
}

static void free_rings_of_ended_threads(void) {
    if (pthread_mutex_trylock(&local->lock) != 0)
        return;
    drain_rings();
    flush_and_unlock();
}

bool local_sampler_add_thread(const struct sampling_request *request, struct edge_log *log) {
    if (!local || !local->recording)
        return false;
    free_rings_of_ended_threads();
    struct arrival *arrival = memory_map(sizeof *arrival);
    if (!arrival) {
        WARN_ONCE("cannot sample a thread: %s", errno_text(errno));
        return false;
    }
    arrival->request = *request;
    if (local->drainer_failure)
        error_set(&arrival->refusal, PERFREGION_ERROR_OTHER, local->drainer_failure,
                  "no thread can be started to store the samples (%s); use 'perfregion run'",
                  errno_text(local->drainer_failure));
    const bool sampled = (arrival->thread = recorder_open_thread(local->recorder, request, log,
                                                                 &arrival->refusal)) != NULL;
    if (!sampled)
        WARN_ONCE("cannot sample a thread: %s", arrival->refusal.message);
    thread_sanitizer_release(arrival);
    arrival->next = local->arrivals;
    while (!atomic_compare_exchange_weak(&local->arrivals, &arrival->next, arrival))
        continue;
    background_wake(&local->drainer);
    return sampled;
}

/* The drainer goes on, but writes no more, so that the exit cannot cut a block short. */
void local_sampler_finish(void) {
    if (!local)
        return;
    sample_ring_flush_losses();
    pthread_mutex_lock(&local->lock);
    drain_rings();
    preemptions_emit_all(local->recorder);
    unread_files_read(&local->unread_files, &local->recorder->mappings, local->recorder->sink);
    local->recording = false;
    flush_and_unlock();
}

/* The rings were not inherited, so their addresses must not be unmapped. */
void local_sampler_forget(void) {
    forked = true;
    if (!local)
        return;
    descriptor_close(&local->file);
    for (struct arrival *arrival = local->arrivals; arrival; arrival = arrival->next)
        if (arrival->thread)
            thread_timers_close(&arrival->thread->timers);
    recorder_forget(local->recorder);
    memory_unmap(local, sizeof *local);
    local = NULL;
}
