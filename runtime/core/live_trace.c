#include "core/live_trace.h"

#include "base/memory.h"
#include "core/copies.h"
#include "core/jumps.h"
#include "core/profile.h"
#include "core/slow_path.h"
#include "format/writer.h"
#include "storage/drain.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Small, since each thread holds one however little it has traced. */
enum { CHUNK_SIZE = 8 * 1024 };

static _Atomic size_t chunk_budget;

static struct live_trace {
    struct arena arena;
    _Atomic size_t trace_chunks; /* open or sealed */
    size_t sealed_trace_chunks;
    struct chunk *ended_threads; /* a log of their records */
    struct clock_record first_clock;
    _Atomic uint64_t lost_events;
} live;

static bool map_buffer(void) {
    if (live.arena.header)
        return true;
    live.first_clock = clock_record_now();
    size_t size = ARENA_MAX_SIZE;
    if (chunk_budget > size / CHUNK_SIZE / 2)
        size = chunk_budget * CHUNK_SIZE * 2;
    return arena_map(&live.arena, -1, size, CHUNK_SIZE);
}

/* Each call of the API is a slow path under the lock. */
static bool begin_call(struct slow_path *slow) {
    if (!process_prepare())
        return false;
    slow_path_begin(slow, jumps_claim((uintptr_t)__builtin_dwarf_cfa()));
    process_lock();
    return true;
}

static void end_call(const struct slow_path *slow) {
    process_unlock();
    slow_path_end(slow);
    if (slow->thread)
        thread_release(slow->thread);
}

int live_trace_start(size_t buffer_bytes) {
    struct slow_path slow;
    if (!begin_call(&slow))
        return EAGAIN;
    int cause = EBUSY;
    if (!(process.modes & MODE_LIVE_TRACE)) {
        chunk_budget = buffer_bytes > CHUNK_SIZE ? buffer_bytes / CHUNK_SIZE : 1;
        bool ready = process_add_modes(0) && map_buffer();
        if (ready)
            process_add_modes(MODE_LIVE_TRACE);
        cause = ready ? 0 : ENOMEM;
    }
    end_call(&slow);
    if (!cause)
        copies_stay_loaded();
    return cause;
}

void live_trace_stop(void) {
    struct slow_path slow;
    if (!begin_call(&slow))
        return;
    process_remove_modes(MODE_LIVE_TRACE);
    end_call(&slow);
}

void live_trace_count_loss(void) {
    atomic_fetch_add_explicit(&live.lost_events, 1, memory_order_relaxed);
}

static void seal_trace(struct thread *thread) {
    if (!thread->live_trace)
        return;
    arena_seal(&live.arena, thread->live_trace);
    live.sealed_trace_chunks++;
    thread->live_trace = NULL;
}

bool live_trace_may_have_room(const struct thread *thread) {
    return thread->live_trace || live.trace_chunks < chunk_budget;
}

bool live_trace_renew(struct thread *thread) {
    process_lock();
    seal_trace(thread);
    struct chunk *chunk = NULL;
    if (live.trace_chunks < chunk_budget && map_buffer() &&
        (chunk = arena_take(&live.arena, CHUNK_TRACE))) {
        live.trace_chunks++;
        chunk->thread = thread->record->index;
        chunk->slot_count = 0;
        thread->traced_live = true;
    }
    thread->live_trace = chunk;
    process_unlock();
    if (chunk)
        memory_prefault(chunk->data, chunk->capacity);
    return chunk;
}

static struct thread_record name_of(const struct thread *thread) {
    const struct thread_record *full = thread->record;
    struct thread_record record = {.header = full->header, .index = full->index, .tid = full->tid};
    memcpy(record.name, full->name, sizeof record.name);
    return record;
}

void live_trace_stop_thread(struct thread *thread) {
    seal_trace(thread);
    if (!thread->traced_live)
        return;
    struct thread_record record = name_of(thread);
    void *copy = live.ended_threads ? chunk_reserve(live.ended_threads, record.header) : NULL;
    if (!copy) {
        if (live.ended_threads)
            arena_seal(&live.arena, live.ended_threads);
        if (!(live.ended_threads = arena_take(&live.arena, CHUNK_LOG)))
            return;
        copy = chunk_reserve(live.ended_threads, record.header);
    }
    memcpy(copy, &record, sizeof record);
    chunk_commit(live.ended_threads);
}

static bool write_record(void *context, const struct record_header *record,
                         const char *const *strings) {
    struct drain *drain = context;
    struct record_header *copy = drain->scratch;
    *copy = record_header_with_strings(record, strings);
    record_copy_with_strings(copy, record, strings);
    drain_write_records(drain, copy, copy->size);
    return !drain->error;
}

static void write_threads(struct drain *drain) {
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        thread_refresh_name(thread);
        struct thread_record record = name_of(thread);
        drain_write_records(drain, &record, sizeof record);
    }
}

/* The format has losses by thread, so each take's go to a thread of their own, with no events. */
static void write_losses(struct drain *drain) {
    static uint32_t unused_index = UINT32_MAX;
    struct thread_record record = {.header = record_header(RECORD_THREAD, sizeof record, 0),
                                   .lost_trace_events = atomic_exchange(&live.lost_events, 0)};
    if (!record.lost_trace_events)
        return;
    record.index = unused_index--;
    drain_write_records(drain, &record, sizeof record);
}

static int write_snapshot(int file, void *scratch) {
    struct drain drain = {&live.arena, file, scratch, 0};
    if (lseek(file, 0, SEEK_END) == 0 && !format_write_header(file, identity_nonce()))
        return errno;
    profile_describe_process((struct process_record){.flags = PROCESS_TRACED}, write_record,
                             &drain);
    drain_write_records(&drain, &live.first_clock, sizeof live.first_clock);
    regions_describe_all(write_record, &drain);
    if (drain.error)
        return drain.error;
    write_threads(&drain);
    write_losses(&drain);
    drain_everything(&drain);
    live.trace_chunks -= live.sealed_trace_chunks;
    live.sealed_trace_chunks = 0;
    drain_write_end(&drain, END_STILL_RUNNING);
    return drain.error;
}

int live_trace_take(int file) {
    struct slow_path slow;
    if (!begin_call(&slow))
        return EAGAIN;
    void *scratch = memory_map(ARENA_CHUNK_SIZE);
    int cause = !chunk_budget               ? ENODATA
                : !scratch || !map_buffer() ? ENOMEM
                                            : write_snapshot(file, scratch);
    memory_unmap(scratch, ARENA_CHUNK_SIZE);
    end_call(&slow);
    return cause;
}

void live_trace_forget(void) {
    live = (struct live_trace){0};
}
