/* Describes a process's executable mappings, so that its samples get the right file's symbols or
 * none. Safe in a signal handler. */
#ifndef PERFREGION_COLLECTORS_SAMPLING_MAPPINGS_H
#define PERFREGION_COLLECTORS_SAMPLING_MAPPINGS_H

#include "events/sample_ring.h"
#include "format/samples.h"

#include <limits.h>

/* Working memory, too large for a thread's stack. */
struct mapping_buffers {
    pid_t root_of; /* if set, paths are those of this process's mount namespace */
    struct mapping_record record;
    char path[PATH_MAX + 8];
    char lines[2 * PATH_MAX];
    _Alignas(8) char first_page[4096];
};

/* Starts the address space of `pid`, with the mappings that its live thread `tid` has now. */
bool mappings_snapshot(struct mapping_buffers *buffers, uint64_t process_nonce, pid_t pid,
                       pid_t tid, struct record_sink sink);

/* Translates the PERF_RECORD_MMAP2 at `position`. */
const struct mapping_record *mapping_from_ring(struct mapping_buffers *buffers,
                                               const struct sample_ring *ring, uint64_t position);

/* Files that this process has mapped, whose build ids wait for a thread that may open them. Any
 * beyond this room stay known by their status. */
struct unread_files {
    size_t size;
    char paths[64 << 10]; /* each ends in NUL */
};

void unread_files_note(struct unread_files *files, const struct mapping_record *mapping);
void unread_files_read(const struct unread_files *files, struct mapping_buffers *buffers,
                       struct record_sink sink);

#endif
