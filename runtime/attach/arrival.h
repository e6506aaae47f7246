/* A program that a visited service starts by exec has no invitation, and would run for a while
 * before the launcher found it. So the launcher keeps a socket under the pid of each process that
 * it visits. A new program looks for one under its own pid and its ancestors', connects, and waits
 * until the launcher has dealt with it and hangs up. */
#ifndef PERFREGION_ATTACH_ARRIVAL_H
#define PERFREGION_ATTACH_ARRIVAL_H

#include <stdbool.h>
#include <sys/types.h>

/* It exists only during visits. */
#define ARRIVALS_DIRECTORY "/dev/shm/perfregion-visits"

/* Of a socket in that directory. It has the number of seccomp filters in it, so that a program
 * whose filter could kill it for connecting finds none. */
struct arrival_name {
    char text[32];
};

struct arrival_name arrival_name(pid_t pid, int filters);

/* The calling process's, or -1 if they cannot be counted. */
int arrival_count_filters(void);

/* 0 if it has none, or has gone. */
pid_t parent_of_process(pid_t pid);

/* With the mailbox ready. Until it has found a socket, it makes no system call that the dynamic
 * linker has not made. Returns whether it waited. */
bool arrival_await_launcher(void);

#endif
