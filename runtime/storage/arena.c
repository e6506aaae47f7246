#include "storage/arena.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* Addresses start out inaccessible, so that neither mlockall nor a core dump fills them. */
static bool make_writable(void *start, size_t size) {
    size_t misalignment = (uintptr_t)start % (size_t)getpagesize();
    return mprotect((char *)start - misalignment, size + misalignment, PROT_READ | PROT_WRITE) == 0;
}

/* In place of what is at `start`, unless that is NULL. */
static void *reserve_addresses(void *start, size_t size, int fd, off_t offset) {
    int flags = MAP_NORESERVE | (start ? MAP_FIXED : 0) |
                (fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED);
    void *memory = mmap(start, size, PROT_NONE, flags, fd, fd < 0 ? 0 : offset);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, size, MADV_DONTFORK);
    madvise(memory, size, MADV_DONTDUMP);
    madvise(memory, size, MADV_NOHUGEPAGE);
    return memory;
}

bool arena_map(struct arena *arena, int fd, size_t size, size_t chunk_size) {
    /* Under a limit on addresses, nearly all of them are the program's. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && size > limit.rlim_cur / 16)
        size = limit.rlim_cur / 16;
    size -= size % chunk_size;
    void *memory = reserve_addresses(NULL, size, fd, 0);
    if (!memory)
        return false;
    if (!make_writable(memory, chunk_size)) {
        munmap(memory, size);
        return false;
    }
    *arena = (struct arena){.header = memory, .size = size, .chunk_size = chunk_size};
    return true;
}

static bool map_chunks_from(struct arena *arena, uint32_t index, int fd) {
    const size_t offset = index * arena->chunk_size;
    arena->is_backed = fd >= 0;
    return reserve_addresses(arena_chunk(arena, index), arena->size - offset, fd, (off_t)offset);
}

bool arena_back_with(struct arena *arena, int fd) {
    if (!map_chunks_from(arena, 1, fd))
        map_chunks_from(arena, 1, -1);
    /* Reading ahead would fill pages that are never used. */
    madvise(arena->header, arena->size, MADV_RANDOM);
    return arena->is_backed;
}

void arena_retire(const struct arena *arena) {
    static struct arena previous;
    if (!arena->header)
        return;
    if (previous.header)
        munmap(previous.header, previous.size);
    previous = (struct arena){.header = arena->header, .size = 2 * arena->chunk_size};
    munmap((char *)arena->header + previous.size, arena->size - previous.size);
    if (mmap(previous.header, previous.size, PROT_READ | PROT_WRITE,
             MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) == MAP_FAILED)
        previous.header = NULL;
}

static struct chunk *find_free_chunk(struct arena *arena, bool released) {
    uint32_t count = atomic_load(&arena->header->chunk_count);
    for (uint32_t tried = 0; tried < count; tried++) {
        arena->next_free = arena->next_free % count + 1;
        struct chunk *chunk = arena_chunk(arena, arena->next_free);
        if (atomic_load(&chunk->status) == CHUNK_FREE && chunk->is_released == released)
            return chunk;
    }
    return NULL;
}

static struct chunk *reuse_chunk(struct arena *arena) {
    struct chunk *chunk = NULL;
    if (atomic_load(&arena->header->free_count) > arena->released_count)
        chunk = find_free_chunk(arena, false);
    if (!chunk && arena->released_count)
        chunk = find_free_chunk(arena, true);
    if (!chunk)
        return NULL;
    atomic_fetch_sub(&arena->header->free_count, 1);
    arena->released_count -= chunk->is_released;
    chunk->is_released = false;
    return chunk;
}

void arena_release_spare(struct arena *arena, uint32_t kept) {
    if (atomic_load(&arena->header->free_count) <= arena->released_count + kept)
        return;
    struct chunk *chunk = find_free_chunk(arena, false);
    const size_t page = (size_t)getpagesize();
    if (!chunk || madvise((char *)chunk + page, arena->chunk_size - page, MADV_REMOVE) != 0)
        return;
    chunk->is_released = true;
    arena->released_count++;
}

static struct chunk *add_chunk(struct arena *arena) {
    uint32_t index = atomic_load(&arena->header->chunk_count) + 1;
    if (index >= arena->size / arena->chunk_size ||
        (arena->is_backed && index > arena->backed_chunks && !map_chunks_from(arena, index, -1)) ||
        !make_writable(arena_chunk(arena, index), arena->chunk_size))
        return NULL;
    atomic_store(&arena->header->chunk_count, index);
    return arena_chunk(arena, index);
}

struct chunk *arena_take(struct arena *arena, enum chunk_kind kind) {
    struct chunk *chunk = reuse_chunk(arena);
    if (!chunk && !(chunk = add_chunk(arena)))
        return NULL;
    atomic_store(&chunk->used, 0);
    chunk->capacity = (uint32_t)(arena->chunk_size - sizeof *chunk);
    chunk->kind = kind;
    chunk->drained = 0;
    chunk->older = 0;
    atomic_store(&chunk->status, CHUNK_OPEN);
    return chunk;
}

uint32_t arena_seal(struct arena *arena, struct chunk *chunk) {
    uint32_t waiting = atomic_fetch_add(&arena->header->sealed_count, 1) + 1;
    atomic_store(&chunk->status, CHUNK_SEALED);
    return waiting;
}

void *chunk_reserve(struct chunk *chunk, struct record_header header) {
    uint32_t used = atomic_load_explicit(&chunk->used, memory_order_relaxed);
    if (header.size > chunk->capacity - used)
        return NULL;
    struct record_header *record = memset(chunk->data + used, 0, header.size);
    *record = header;
    return record;
}

void chunk_commit(struct chunk *chunk) {
    uint32_t used = atomic_load_explicit(&chunk->used, memory_order_relaxed);
    const struct record_header *record = (const struct record_header *)(chunk->data + used);
    atomic_store_explicit(&chunk->used, used + record->size, memory_order_release);
}
