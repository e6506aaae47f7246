#include "storage/backing.h"

#include "base/signal_guard.h"
#include "format/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* The spare one is for the log, which grows where no file may be touched. */
enum { SPARE_CHUNKS = 1, CHUNKS_AT_ONCE = 4, LEAST_FREE_BYTES = 64 << 20 };

_Static_assert((int)ARENA_CHUNK_SIZE == OPEN_FILE_STRIDE, "the file is the arena");

/* These rewrite a block in place. A copying or remote file system can fail at any write. The last
 * of a disk is left to the profile itself. */
static bool is_safe(const struct statfs *system) {
    return (system->f_type == EXT4_SUPER_MAGIC || system->f_type == XFS_SUPER_MAGIC ||
            system->f_type == TMPFS_MAGIC || system->f_type == OVERLAYFS_SUPER_MAGIC) &&
           (uint64_t)system->f_bavail * (uint64_t)system->f_bsize >= LEAST_FREE_BYTES;
}

static bool reserve(struct arena *arena, int file) {
    uint32_t before = arena->backed_chunks;
    const uint32_t after = before + CHUNKS_AT_ONCE;
    struct statfs system;
    if (fstatfs(file, &system) != 0 || !is_safe(&system))
        return false;
    if (fallocate(file, 0, (off_t)(before + 1) * ARENA_CHUNK_SIZE,
                  (off_t)CHUNKS_AT_ONCE * ARENA_CHUNK_SIZE) != 0) {
        signal_guard_absorb(errno);
        return false;
    }
    atomic_compare_exchange_strong(&arena->backed_chunks, &before, after);
    return true;
}

void backing_open(struct backing *backing, struct arena *arena, int directory, const char *name,
                  uint64_t process_nonce) {
    struct stat status;
    struct statfs system;
    int file = openat(directory, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return;
    if (format_write_header(file, process_nonce) && reserve(arena, file) &&
        fstat(file, &status) == 0 && arena_back_with(arena, file)) {
        backing->inode = status.st_ino;
        backing->can_grow = true;
        backing->is_on_disk = fstatfs(file, &system) != 0 || system.f_type != TMPFS_MAGIC;
    } else {
        unlinkat(directory, name, 0);
    }
    close(file);
}

bool backing_is_short(const struct backing *backing, const struct arena *arena) {
    return backing->can_grow && arena->header->chunk_count + SPARE_CHUNKS >= arena->backed_chunks;
}

/* The program could close a descriptor that was kept, so none is. */
void backing_grow(struct backing *backing, struct arena *arena, const char *path) {
    struct stat status;
    int file = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0 || fstat(file, &status) != 0 || status.st_ino != backing->inode ||
        !reserve(arena, file))
        backing->can_grow = false;
    if (file >= 0)
        close(file);
}
