/* Where a process keeps its measurements until they are written to a file: an array of chunks, each
 * with one writer. Under `perfregion run` the launcher shares it, and so has it after a crash.
 * Changing this layout means raising RUN_PROTOCOL. */
#ifndef PERFREGION_STORAGE_ARENA_H
#define PERFREGION_STORAGE_ARENA_H

#include "format/chunk.h"
#include "format/records.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

enum { ARENA_CHUNK_SIZE = 64 * 1024, ARENA_MAX_SIZE = 1 << 30 };

/* Takes the place of chunk 0. */
struct arena_header {
    _Atomic uint32_t chunk_count; /* ever used, so chunks 1 to this have valid headers */
    _Atomic uint32_t free_count, sealed_count;
    _Atomic uint32_t exited;        /* the process ran its exit handlers */
    _Atomic uint32_t drain_ended;   /* nobody will read any more */
    _Atomic uint64_t trace_last_ns; /* if not 0, the drain keeps only so much of the trace */
};

/* One side's private view. The launcher trusts this, and nothing that is in the arena. */
struct arena {
    struct arena_header *header;
    size_t size, chunk_size;
    uint32_t next_free;             /* where the writer's search goes on */
    uint32_t released_count;        /* of the free chunks */
    bool is_backed;                 /* by a file, */
    _Atomic uint32_t backed_chunks; /* which has room for so many */
};

static inline struct chunk *arena_chunk(const struct arena *arena, uint32_t index) {
    return (struct chunk *)((char *)arena->header + index * arena->chunk_size);
}

/* The measured process's side. Calls must not overlap. */

/* Reserves up to `size` bytes of addresses, backed by `fd` or, if that is -1, by private memory.
 * A forked child does not inherit them. */
bool arena_map(struct arena *arena, int fd, size_t size, size_t chunk_size);

/* Makes the chunks of an unused private arena a mapping of `fd`. Any that is taken beyond
 * `backed_chunks` is private again, as are all after it. */
bool arena_back_with(struct arena *arena, int fd);

/* Gives the arena up. A thread that is late in adding to a record of its first chunk does no harm,
 * until the next arena is given up. */
void arena_retire(const struct arena *arena);

/* An open, empty chunk whose first page has been touched, or NULL. */
struct chunk *arena_take(struct arena *arena, enum chunk_kind kind);

/* Gives one free chunk's memory back, if more than `kept` have theirs. Only for shared memory: a
 * file would lose the room that was set aside in it. */
void arena_release_spare(struct arena *arena, uint32_t kept);

/* Hands a chunk to the drain, which writes it and frees it. Returns how many now wait. */
uint32_t arena_seal(struct arena *arena, struct chunk *chunk);

/* Room for a record with its header set and the rest zeroed, or NULL. */
void *chunk_reserve(struct chunk *chunk, struct record_header header);

/* Makes the reserved record visible to the drain. */
void chunk_commit(struct chunk *chunk);

#endif
