/* Descriptors inside someone else's program, which may close them and reuse their numbers.
 * Safe in a signal handler. */
#ifndef PERFREGION_BASE_DESCRIPTOR_H
#define PERFREGION_BASE_DESCRIPTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>
#include <sys/uio.h>

/* Zeroed means none. Not for perf events, which all share one inode. */
struct descriptor {
    bool known;
    int fd;
    dev_t device;
    ino_t inode;
};

/* Notes which file `fd` names now. False if it is not open. */
bool descriptor_remember(struct descriptor *descriptor, int fd);

/* Whether the number still names that file. */
bool descriptor_is_intact(const struct descriptor *descriptor);

/* Closes it only if it is intact, and forgets it. */
void descriptor_close(struct descriptor *descriptor);

/* Renumbers a close-on-exec descriptor that stays open, so that the program's own get the numbers
 * they would without us. Returns the new number, or the old one if there is no room. */
int move_out_of_the_way(int fd);

/* Descriptors that stay open for each thread may take a quarter of the limit between them. False if
 * one more would be too many. */
bool descriptor_take_allowance(void);
void descriptor_return_allowance(void);

/* Write everything, or return false with errno. They never raise SIGPIPE or SIGXFSZ. */
bool write_fully(int fd, const void *data, size_t size);
bool write_parts_fully(int fd, struct iovec *parts, int count);

/* A file of /proc or /sys as a string, without its last newline. */
bool read_small_file(const char *path, char *text, size_t size);
bool read_task_file(pid_t pid, pid_t tid, const char *name, char *text, size_t size);

#endif
