#include "format/refuge.h"

#include "base/listing.h"
#include "base/signal_guard.h"
#include "format/chunk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define REFUGE "/dev/shm"

struct refuge_path {
    char text[sizeof REFUGE + FORMAT_FILE_NAME_SIZE + sizeof OPEN_FILE_SUFFIX];
};

static struct refuge_path path_of(const char *name) {
    struct refuge_path path;
    snprintf(path.text, sizeof path.text, REFUGE "/%s", name);
    return path;
}

int refuge_create(const char *name) {
    const int file = open(path_of(name).text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file >= 0)
        flock(file, LOCK_EX | LOCK_NB);
    return file;
}

int refuge_open(const char *name, int access, uid_t owner) {
    struct stat status;
    const int file = open(path_of(name).text, access | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0 || (fstat(file, &status) == 0 && S_ISREG(status.st_mode) &&
                     status.st_uid == owner && status.st_nlink <= 1))
        return file;
    close(file);
    return -1;
}

void refuge_remove(const char *name) {
    unlink(path_of(name).text);
}

void refuge_remove_for(const char *file_name) {
    char name[FORMAT_FILE_NAME_SIZE + sizeof OPEN_FILE_SUFFIX];
    if (strstr(file_name, FORMAT_SUFFIX) && !strchr(file_name, '/') &&
        (size_t)snprintf(name, sizeof name, "%s" OPEN_FILE_SUFFIX, file_name) < sizeof name)
        refuge_remove(name);
}

/* A reader looks in the refuge first, so it never meets a copy that is half made. */
static bool copy_home(int file, off_t size, int directory, const char *name) {
    unlinkat(directory, name, 0); /* in an annex, it may be another user's */
    const int copy = openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (copy < 0)
        return false;
    struct signal_guard guard;
    signal_guard_begin_writing(&guard);
    off_t done = 0;
    while (done < size && sendfile(copy, file, &done, (size_t)(size - done)) > 0)
        continue;
    if (done < size)
        signal_guard_absorb(errno);
    signal_guard_end(&guard);
    if (close(copy) == 0 && done == size)
        return true;
    unlinkat(directory, name, 0);
    return false;
}

/* An empty one may be too new to have its lock. Locking another directory's, however briefly, would
 * make it look alive to its own reader. */
static void bring_home(int directory, const char *name) {
    char main_name[FORMAT_FILE_NAME_SIZE];
    snprintf(main_name, sizeof main_name, "%.*s", (int)(strlen(name) - strlen(OPEN_FILE_SUFFIX)),
             name);
    const int file = refuge_open(name, O_RDONLY, geteuid());
    if (file < 0)
        return;
    struct stat status;
    if (fstat(file, &status) == 0 && status.st_size &&
        faccessat(directory, main_name, F_OK, 0) == 0 && flock(file, LOCK_EX | LOCK_NB) == 0 &&
        copy_home(file, status.st_size, directory, name))
        refuge_remove(name);
    close(file);
}

void refuge_bring_home(int directory) {
    static const char suffix[] = FORMAT_SUFFIX OPEN_FILE_SUFFIX;
    struct listing listing;
    if (!listing_open(&listing, REFUGE))
        return;
    for (const char *name; (name = listing_next(&listing));) {
        const char *end = strstr(name, suffix);
        if (end && !end[strlen(suffix)])
            bring_home(directory, name);
    }
}
