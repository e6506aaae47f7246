#include "base/directory.h"

#include "base/warn.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Goes one name at a time, so that nothing can be swapped between the check and the use. */
static int step_into(int parent, const char *name) {
    const int flags = O_PATH | O_DIRECTORY | O_CLOEXEC;
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
        if (errno != ENOENT || (mkdirat(parent, name, 0700) != 0 && errno != EEXIST))
            return -1;
    } else if (S_ISLNK(status.st_mode)) {
        if (status.st_uid == geteuid() || status.st_uid == 0)
            return openat(parent, name, flags);
        errno = ELOOP;
        return -1;
    }
    return openat(parent, name, flags | O_NOFOLLOW);
}

static int replace(int old, int new) {
    int cause = errno;
    close(old);
    errno = cause;
    return new;
}

int directory_make_and_open(const char *path) {
    int directory = open(*path == '/' ? "/" : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
    while (directory >= 0 && *(path += strspn(path, "/"))) {
        char name[NAME_MAX + 2]; /* room for a name that the kernel will call too long */
        size_t length = strcspn(path, "/");
        snprintf(name, sizeof name, "%.*s", (int)length, path);
        directory = replace(directory, step_into(directory, name));
        path += length;
    }
    if (directory < 0)
        return -1;
    return replace(directory, openat(directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

const char *directory_error_text(int cause) {
    return cause == ELOOP ? "it leads through a link that another user made" : errno_text(cause);
}

bool path_make_absolute(const char *path, char absolute[PATH_MAX]) {
    *absolute = '\0';
    if (*path != '/' && !getcwd(absolute, PATH_MAX))
        return false;
    size_t length = strlen(absolute);
    length +=
        (size_t)snprintf(absolute + length, PATH_MAX - length, "%s%s", length > 1 ? "/" : "", path);
    if (length >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    while (length > 1 && absolute[length - 1] == '/')
        absolute[--length] = '\0';
    return true;
}
