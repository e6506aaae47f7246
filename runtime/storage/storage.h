/* This process's arena, and who empties it: the launcher of `perfregion run`, or else the process
 * itself. All of it is for slow paths, under the lock. */
#ifndef PERFREGION_STORAGE_STORAGE_H
#define PERFREGION_STORAGE_STORAGE_H

#include "storage/arena.h"

struct storage_place {
    const char *directory; /* absolute */
    uint64_t process_nonce;
};

/* At load, before the program can change its directory or its user. */
bool storage_init(const char *directory);

/* Gets an arena and a file, or says why not. */
bool storage_open(struct storage_place *place);

bool storage_is_shared(void);

/* Room for a record in the chain of state chunks whose newest is `*newest`, or NULL.
 * chunk_commit(*newest) publishes it. */
void *storage_reserve(struct chunk **newest, struct record_header header);

/* Appends a record that will not change, with `strings` as its tail. A record_sink. */
bool storage_log(void *unused, const struct record_header *record, const char *const *strings);

/* Needs no lock. False if the launcher is stuck, so that asking for a chunk is no use. */
bool storage_may_have_room(void);

/* Waits a bounded time for the launcher if need be. NULL if there is no room. */
struct chunk *storage_take(enum chunk_kind kind);

/* Gives up a chunk, and all the older ones of its chain. */
void storage_seal(struct chunk *newest);

/* Without a launcher, writes all that is there now. */
void storage_flush(void);

/* At exit. */
void storage_finish(void);

/* In a new child. */
void storage_forget(void);

#endif
