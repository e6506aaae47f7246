#include "base/descriptor.h"

#include "base/signal_guard.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

bool descriptor_remember(struct descriptor *descriptor, int fd) {
    struct stat status;
    if (fstat(fd, &status) != 0) {
        *descriptor = (struct descriptor){0};
        return false;
    }
    *descriptor = (struct descriptor){true, fd, status.st_dev, status.st_ino};
    return true;
}

bool descriptor_is_intact(const struct descriptor *descriptor) {
    struct stat status;
    return descriptor->known && fstat(descriptor->fd, &status) == 0 &&
           status.st_dev == descriptor->device && status.st_ino == descriptor->inode;
}

void descriptor_close(struct descriptor *descriptor) {
    if (descriptor_is_intact(descriptor))
        close(descriptor->fd);
    descriptor->known = false;
}

int move_out_of_the_way(int fd) {
    struct rlimit limit;
    int lowest = 512;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur / 2 < (rlim_t)lowest)
        lowest = (int)(limit.rlim_cur / 2);
    int moved = fd < 0 || fd >= lowest ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, lowest);
    if (moved < 0)
        return fd;
    close(fd);
    return moved;
}

static atomic_uint allowances_taken;

bool descriptor_take_allowance(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (++allowances_taken <= limit.rlim_cur / 4)
        return true;
    allowances_taken--;
    return false;
}

void descriptor_return_allowance(void) {
    allowances_taken--;
}

static bool write_parts(int fd, struct iovec *parts, int count) {
    while (count > 0) {
        ssize_t written = writev(fd, parts, count);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return false;
        for (; count > 0 && (size_t)written >= parts->iov_len; parts++, count--)
            written -= (ssize_t)parts->iov_len;
        if (count > 0)
            *parts = (struct iovec){(char *)parts->iov_base + written, parts->iov_len - written};
    }
    return true;
}

bool write_parts_fully(int fd, struct iovec *parts, int count) {
    struct signal_guard guard;
    signal_guard_begin_writing(&guard);
    int cause = write_parts(fd, parts, count) ? 0 : errno;
    signal_guard_absorb(cause);
    signal_guard_end(&guard);
    if (cause)
        errno = cause;
    return !cause;
}

bool write_fully(int fd, const void *data, size_t size) {
    return write_parts_fully(fd, &(struct iovec){(void *)data, size}, 1);
}

bool read_small_file(const char *path, char *text, size_t size) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t length = read(fd, text, size - 1);
    close(fd);
    if (length < 0)
        return false;
    text[length - (length > 0 && text[length - 1] == '\n')] = '\0';
    return true;
}

bool read_task_file(pid_t pid, pid_t tid, const char *name, char *text, size_t size) {
    char path[64];
    if (pid == getpid()) /* /proc may have another namespace's numbers */
        snprintf(path, sizeof path, "/proc/self/task/%d/%s", tid, name);
    else
        snprintf(path, sizeof path, "/proc/%d/task/%d/%s", pid, tid, name);
    return read_small_file(path, text, size);
}
