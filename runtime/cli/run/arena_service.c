#include "cli/run/arena_service.h"

#include "base/channel.h"
#include "base/warn.h"
#include "cli/run/snapshot.h"
#include "format/writer.h"
#include "storage/drain.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { SMALLEST_ARENA = 8 * ARENA_CHUNK_SIZE };

struct guest {
    struct guest *next;
    int memory;
    struct arena arena;
    struct drain drain;
    char file_name[FORMAT_FILE_NAME_SIZE];
};

/* Even a file in memory is bound by these limits. */
static size_t arena_size(void) {
    size_t size = ARENA_MAX_SIZE;
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur)
        size = limit.rlim_cur;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && size > limit.rlim_cur / 16)
        size = limit.rlim_cur / 16;
    return size - size % ARENA_CHUNK_SIZE;
}

static bool make_arena(struct guest *guest) {
    size_t size = arena_size();
    guest->memory = memfd_create("perfregion", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (size < SMALLEST_ARENA || guest->memory < 0 || ftruncate(guest->memory, (off_t)size) != 0 ||
        fcntl(guest->memory, F_ADD_SEALS, F_SEAL_SHRINK) != 0)
        return false;
    void *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, guest->memory, 0);
    if (mapping == MAP_FAILED)
        return false;
    madvise(mapping, size, MADV_DONTDUMP);
    guest->arena = (struct arena){.header = mapping, .size = size, .chunk_size = ARENA_CHUNK_SIZE};
    return true;
}

/* The process gets an open file of its own with a lock on it, maps it and closes it. The lock then
 * lasts exactly as long as the mapping: until the process dies or execs, whatever it closes. */
static bool hand_over(const struct guest *guest, const struct message_header *request, int reply) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", guest->memory);
    int theirs = open(path, O_RDWR | O_CLOEXEC);
    if (theirs < 0)
        return false;
    bool sent = flock(theirs, LOCK_EX | LOCK_NB) == 0 &&
                channel_send(reply, request, sizeof *request, &theirs, 1);
    close(theirs);
    return sent;
}

static bool is_gone(const struct guest *guest) {
    return flock(guest->memory, LOCK_EX | LOCK_NB) == 0;
}

static bool was_used(const struct guest *guest) {
    return guest->arena.header && guest->arena.header->chunk_count > 0;
}

static void free_guest(const struct arena_service *service, struct guest *guest) {
    if (guest->drain.file >= 0) {
        if (!was_used(guest))
            unlinkat(service->directory->fd, guest->file_name, 0);
        close(guest->drain.file);
    }
    if (guest->arena.header)
        munmap(guest->arena.header, guest->arena.size);
    if (guest->memory >= 0)
        close(guest->memory);
    free(guest);
}

void arena_service_attach(struct arena_service *service, const struct message_header *request,
                          int reply) {
    struct guest *guest = calloc(1, sizeof *guest);
    if (!guest)
        return;
    format_file_name(guest->file_name, request->pid, request->process_nonce, "");
    guest->memory = -1;
    guest->drain =
        (struct drain){.arena = &guest->arena,
                       .file = format_create_file(service->directory->fd, guest->file_name,
                                                  request->process_nonce),
                       .scratch = service->scratch,
                       .window = {service->directory->path, request->pid, request->process_nonce}};
    if (guest->drain.file < 0 || !make_arena(guest) || !hand_over(guest, request, reply)) {
        free_guest(service, guest);
        return;
    }
    /* With the process's own, this gives its ticks a rate even if the file is cut short. */
    struct clock_record clock = clock_record_now();
    drain_write_records(&guest->drain, &clock, sizeof clock);
    guest->next = service->guests;
    service->guests = guest;
    service->guest_count++;
}

void arena_service_drain(struct arena_service *service) {
    for (struct guest *guest = service->guests; guest; guest = guest->next)
        if (guest->arena.header->sealed_count > 0)
            drain_sealed(&guest->drain);
}

void arena_service_snapshot(struct arena_service *service) {
    for (struct guest *guest = service->guests; guest; guest = guest->next)
        if (was_used(guest))
            snapshot_save(&guest->arena, service->directory->fd, guest->file_name);
}

static void complete(struct arena_service *service, struct guest *guest, bool gone) {
    struct arena_header *header = guest->arena.header;
    header->drain_ended = true;
    drain_everything(&guest->drain);
    drain_write_end(&guest->drain, service->has_detached ? END_DETACHED
                                   : header->exited      ? END_EXITED
                                   : gone                ? END_VANISHED
                                                         : END_STILL_RUNNING);
    int cause = guest->drain.error;
    if (!cause)
        snapshot_remove(service->directory->fd, guest->file_name);
    if (cause && service->lost_processes++ == 0)
        warn_always("cannot write %s/%s: %s; the profile is incomplete", service->directory->path,
                    guest->file_name,
                    cause == EBADMSG ? "the program overwrote its measurements"
                                     : errno_text(cause));
}

static void complete_guests(struct arena_service *service, bool running_ones_too) {
    for (struct guest **link = &service->guests; *link;) {
        struct guest *guest = *link;
        bool gone = is_gone(guest);
        if (!gone && !running_ones_too) {
            link = &guest->next;
            continue;
        }
        *link = guest->next;
        service->guest_count--;
        complete(service, guest, gone);
        free_guest(service, guest);
    }
}

void arena_service_reap(struct arena_service *service) {
    complete_guests(service, false);
}

void arena_service_finish(struct arena_service *service) {
    complete_guests(service, true);
}
