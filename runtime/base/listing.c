#include "base/listing.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

bool listing_open(struct listing *listing, const char *path) {
    *listing = (struct listing){.fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    return listing->fd >= 0;
}

static bool refill(struct listing *listing) {
    long size = syscall(SYS_getdents64, listing->fd, listing->entries, sizeof listing->entries);
    listing->at = 0;
    listing->size = size > 0 ? (size_t)size : 0;
    return size > 0;
}

const char *listing_next(struct listing *listing) {
    while (listing->at < listing->size || refill(listing)) {
        const struct dirent64 *entry = (const void *)(listing->entries + listing->at);
        listing->at += entry->d_reclen;
        if (entry->d_name[0] != '.')
            return entry->d_name;
    }
    close(listing->fd);
    return NULL;
}
