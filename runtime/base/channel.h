/* Messages, with descriptors, over the Unix sockets between a program and its launcher.
 * Safe in a signal handler. Failures return -1 or false, with errno. */
#ifndef PERFREGION_BASE_CHANNEL_H
#define PERFREGION_BASE_CHANNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum { CHANNEL_MAX_FDS = 253, CHANNEL_PATH_SIZE = 108, CHANNEL_TIMEOUT_SECONDS = 5 };

/* A close-on-exec socket of this type, out of the program's way, on which no send or receive waits
 * longer than CHANNEL_TIMEOUT_SECONDS. */
int channel_connect(const char *path, int type);

/* A launcher that has attached has no path. Connecting to this one gives a copy of the connection
 * that is on offer, whatever its type; -1 withdraws the offer. */
#define CHANNEL_OFFERED "@"
void channel_offer(int connection);

/* Gives the same timeouts to another socket. */
void channel_limit_waits(int socket);

/* Never raises SIGPIPE. */
bool channel_send(int socket, const void *message, size_t size, const int *fds, size_t fd_count);

/* Returns the message's size, or 0 at the end. `fd_count` is the room in `fds` going in and the
 * number received coming out; they are close-on-exec, and any beyond the room are closed. */
ssize_t channel_receive(int socket, void *message, size_t size, int *fds, size_t *fd_count);

#endif
