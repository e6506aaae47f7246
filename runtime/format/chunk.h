/* The pieces in which a process keeps its measurements until they are written to its file.
 *
 * While that file is incomplete, a second one with OPEN_FILE_SUFFIX added to its name may hold the
 * chunks that are still open: a file header, and then a chunk at each multiple of OPEN_FILE_STRIDE.
 * It is a mapping of the process's own, or a snapshot that the launcher replaces. */
#ifndef PERFREGION_FORMAT_CHUNK_H
#define PERFREGION_FORMAT_CHUNK_H

#include <stdatomic.h>
#include <stdint.h>

#define OPEN_FILE_SUFFIX ".open"

enum { OPEN_FILE_STRIDE = 64 * 1024 };

enum chunk_status { CHUNK_FREE, CHUNK_OPEN, CHUNK_SEALED };

enum chunk_kind {
    CHUNK_STATE, /* records that change in place until the chunk is sealed */
    CHUNK_LOG,   /* records that never change */
    CHUNK_TRACE  /* one thread's trace events */
};

struct chunk {
    _Atomic uint32_t status;
    _Atomic uint32_t used; /* bytes of whole records or events; stored with release */
    uint32_t capacity;
    uint32_t kind;
    uint32_t thread, slot_count; /* of trace events */
    uint32_t drained;            /* the drain's own: bytes already in the file */
    uint32_t is_released; /* the writer's own: it is free, and only its first page is in memory */
    uint64_t older;       /* the writer's own: its chunk before this one */
    _Alignas(64) char data[];
};

#endif
