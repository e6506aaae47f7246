#include "storage/storage.h"

#include "base/descriptor.h"
#include "base/directory.h"
#include "base/identity.h"
#include "base/memory.h"
#include "base/timeout.h"
#include "base/warn.h"
#include "format/writer.h"
#include "storage/backing.h"
#include "storage/drain.h"
#include "storage/launcher_link.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DRAIN_EVERY = 16,  /* sealed chunks */
    MOST_SEALED = 512, /* 32 MiB */
    KEPT_FREE = 2 * DRAIN_EVERY,
    RELEASE_EVERY = 32, /* trace chunks: seldom, since the next backlog has to page them in again */
    TIMEOUT_SECONDS = 5
};

static char directory[PATH_MAX];

static struct storage {
    pthread_mutex_t lock; /* for taking chunks and for the log; zeroed is unlocked */
    struct arena arena;
    struct chunk *log;
    uint32_t trace_chunks_taken;
    uint64_t process_nonce;
    bool shared; /* with the launcher */
    atomic_bool stuck;
    /* Without one: */
    atomic_bool is_writing;
    struct drain drain;
    struct descriptor file;
    char file_name[FORMAT_FILE_NAME_SIZE];
    struct backing backing;
    char backing_path[PATH_MAX + FORMAT_FILE_NAME_SIZE + sizeof OPEN_FILE_SUFFIX];
} storage;

bool storage_init(const char *path) {
    if (path_make_absolute(path, directory))
        return true;
    warn_always("cannot use '%s' for the profile: %s; nothing is measured", path,
                errno_text(errno));
    return false;
}

static bool open_shared(uint64_t process_nonce) {
    int memory = launcher_ask_for_arena(process_nonce);
    if (memory < 0)
        return false;
    struct stat status;
    storage.shared = fstat(memory, &status) == 0 &&
                     arena_map(&storage.arena, memory, (size_t)status.st_size, ARENA_CHUNK_SIZE);
    close(memory);
    return storage.shared;
}

static bool complain(const char *cause) {
    warn_always("cannot write a profile in %s: %s; this process is not measured", directory, cause);
    return false;
}

static bool create_own_file(int folder, uint64_t process_nonce) {
    if (!launcher_run_owns(folder))
        return complain("the run that started this process is over");
    if (!storage.drain.scratch && !(storage.drain.scratch = memory_map(ARENA_CHUNK_SIZE)))
        return complain(errno_text(errno));
    if (!arena_map(&storage.arena, -1, ARENA_MAX_SIZE, ARENA_CHUNK_SIZE))
        return complain(errno_text(errno));
    /* With the next, this gives ticks a rate even if the process is killed. */
    const struct clock_record clock = clock_record_now();
    format_file_name(storage.file_name, getpid(), process_nonce, "");
    int file = format_create_file(folder, storage.file_name, process_nonce);
    if (file < 0 || !descriptor_remember(&storage.file, move_out_of_the_way(file)))
        return complain(errno_text(errno));
    storage.drain.arena = &storage.arena;
    storage.drain.window =
        (struct trace_window){directory, getpid(), .process_nonce = process_nonce};
    snprintf(storage.backing_path, sizeof storage.backing_path, "%s/%s" OPEN_FILE_SUFFIX, directory,
             storage.file_name);
    backing_open(&storage.backing, &storage.arena, folder, strrchr(storage.backing_path, '/') + 1,
                 process_nonce);
    storage_log(NULL, &clock.header, (const char *[]){NULL});
    return true;
}

bool storage_open(void) {
    if (open_shared(storage.process_nonce = identity_nonce()))
        return true;
    if (launcher_has_attached())
        return false;
    /* A launcher that answers late must not take our file's name. */
    storage.process_nonce = identity_nonce();
    int folder = directory_make_and_open(directory);
    if (folder < 0)
        return complain(directory_error_text(errno));
    bool created = create_own_file(folder, storage.process_nonce);
    close(folder);
    return created;
}

void storage_keep_last(uint64_t trace_ns) {
    storage.arena.header->trace_last_ns = trace_ns;
}

struct storage_place storage_place(void) {
    return (struct storage_place){directory, storage.process_nonce, storage.shared,
                                  storage.backing.is_on_disk};
}

/* The program may have closed it. */
static int own_file(void) {
    if (descriptor_is_intact(&storage.file))
        return storage.file.fd;
    char path[sizeof directory + sizeof storage.file_name];
    snprintf(path, sizeof path, "%s/%s", directory, storage.file_name);
    int file = open(path, O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return -1;
    storage.file.fd = move_out_of_the_way(file);
    if (descriptor_is_intact(&storage.file))
        return storage.file.fd;
    close(storage.file.fd);
    errno = ESTALE;
    return -1;
}

/* False if another thread is at it. */
static bool write_own_file(void (*step)(struct drain *)) {
    if (atomic_exchange(&storage.is_writing, true))
        return false;
    struct drain *drain = &storage.drain;
    bool was_sound = !drain->error;
    if (was_sound && (drain->file = own_file()) < 0)
        drain->error = errno;
    step(drain);
    if (was_sound && drain->error)
        warn_always("cannot write %s/%s: %s; the profile is incomplete", directory,
                    storage.file_name, errno_text(drain->error));
    storage.is_writing = false;
    return true;
}

static void drain_soon(void) {
    if (storage.shared)
        launcher_ask_to_drain();
    else
        write_own_file(drain_sealed);
}

static bool is_backed_up(void) {
    const struct arena_header *header = storage.arena.header;
    bool exhausted = header->free_count == 0 &&
                     header->chunk_count + 1 >= storage.arena.size / storage.arena.chunk_size;
    return header->sealed_count >= (exhausted ? 1 : MOST_SEALED);
}

bool storage_may_have_room(void) {
    return !storage.stuck || !is_backed_up();
}

/* After one wait in vain, there is no other until the writer has moved. */
void storage_keep_up(void) {
    if (!is_backed_up()) {
        storage.stuck = false;
        return;
    }
    struct timeout timeout = timeout_of(TIMEOUT_SECONDS);
    drain_soon();
    while (is_backed_up() && !storage.stuck) {
        if (!timeout_nap(&timeout) || storage.arena.header->drain_ended || launcher_has_left())
            storage.stuck = true;
        if (!storage.shared)
            drain_soon();
    }
}

static void lock_with_room(void) {
    pthread_mutex_lock(&storage.lock);
    while (backing_is_short(&storage.backing, &storage.arena)) {
        pthread_mutex_unlock(&storage.lock);
        backing_grow(&storage.backing, &storage.arena, storage.backing_path);
        pthread_mutex_lock(&storage.lock);
    }
}

/* Only the trace gives way: the other records are few, and everything depends on them. */
struct chunk *storage_take_for_trace(void) {
    storage_keep_up();
    lock_with_room();
    struct chunk *chunk = storage_may_have_room() ? arena_take(&storage.arena, CHUNK_TRACE) : NULL;
    if (storage.shared && ++storage.trace_chunks_taken % RELEASE_EVERY == 0)
        arena_release_spare(&storage.arena, KEPT_FREE);
    pthread_mutex_unlock(&storage.lock);
    return chunk;
}

void storage_seal(struct chunk *newest) {
    while (newest) {
        struct chunk *chunk = newest;
        newest = (struct chunk *)(uintptr_t)chunk->older;
        if (arena_seal(&storage.arena, chunk) % DRAIN_EVERY == 0)
            drain_soon();
    }
}

/* Under the lock. */
static void *reserve(struct chunk **newest, enum chunk_kind kind, struct record_header header) {
    void *record = *newest ? chunk_reserve(*newest, header) : NULL;
    struct chunk *fresh = record ? NULL : arena_take(&storage.arena, kind);
    if (!fresh)
        return record;
    fresh->older = (uintptr_t)*newest;
    *newest = fresh;
    return chunk_reserve(fresh, header);
}

void *storage_reserve(struct chunk **newest, struct record_header header) {
    lock_with_room();
    void *record = reserve(newest, CHUNK_STATE, header);
    pthread_mutex_unlock(&storage.lock);
    return record;
}

bool storage_log(void *unused, const struct record_header *record, const char *const *strings) {
    (void)unused;
    pthread_mutex_lock(&storage.lock);
    struct record_header *copy =
        reserve(&storage.log, CHUNK_LOG, record_header_with_strings(record, strings));
    if (copy) {
        record_copy_with_strings(copy, record, strings);
        chunk_commit(storage.log);
    }
    pthread_mutex_unlock(&storage.lock);
    return copy;
}

static void write_in_turn(void (*step)(struct drain *)) {
    struct timeout timeout = timeout_of(TIMEOUT_SECONDS);
    while (!storage.shared && !write_own_file(step) && timeout_nap(&timeout))
        continue;
}

void storage_flush(void) {
    write_in_turn(drain_everything);
}

static void drain_and_end(struct drain *drain) {
    drain_everything(drain);
    drain_write_end(drain, END_EXITED);
    storage.backing.can_grow = false;
    if (storage.backing.inode && !drain->error)
        unlink(storage.backing_path);
}

void storage_finish(void) {
    storage.arena.header->exited = true;
    write_in_turn(drain_and_end);
}

void storage_close(void) {
    arena_retire(&storage.arena);
    launcher_link_close();
    storage_forget();
}

void storage_forget(void) {
    descriptor_close(&storage.file);
    storage = (struct storage){.drain.scratch = storage.drain.scratch};
}
