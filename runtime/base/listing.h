/* The names in a directory, read without malloc. Safe in a signal handler. */
#ifndef PERFREGION_BASE_LISTING_H
#define PERFREGION_BASE_LISTING_H

#include <stdbool.h>
#include <stddef.h>

struct listing {
    int fd;
    size_t at, size;
    _Alignas(8) char entries[1024];
};

/* False with errno on failure. */
bool listing_open(struct listing *listing, const char *path);

/* The next name that does not start with a dot. At the end it returns NULL and closes the
 * directory, so a listing is always read to its end. */
const char *listing_next(struct listing *listing);

#endif
