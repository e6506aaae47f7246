/* With no launcher, the arena is a mapped file in the profile's directory, and so outlasts a crash.
 * Room on the disk is reserved before a chunk is used, since a write to a mapping cannot fail
 * without a SIGBUS. Where that is not safe, the arena stays private. Needs signals blocked. */
#ifndef PERFREGION_STORAGE_BACKING_H
#define PERFREGION_STORAGE_BACKING_H

#include "storage/arena.h"

#include <sys/types.h>

struct backing {
    ino_t inode; /* 0 if there is no file */
    atomic_bool can_grow;
    bool is_on_disk;
};

/* For an arena from which nothing has been taken. */
void backing_open(struct backing *backing, struct arena *arena, int directory, const char *name,
                  uint64_t process_nonce);

/* Whether the next chunks to be taken have no room yet. */
bool backing_is_short(const struct backing *backing, const struct arena *arena);

/* Any thread may call it, with no lock held. */
void backing_grow(struct backing *backing, struct arena *arena, const char *path);

#endif
