/* Finding a mailbox in another process, by the ELF notes of what it has loaded. Only reads. */
#ifndef PERFREGION_ATTACH_LAUNCHER_SEARCH_H
#define PERFREGION_ATTACH_LAUNCHER_SEARCH_H

#include <sys/types.h>

/* Of a process's copies of the runtime, the one that is latest in this list speaks for it. */
enum finding {
    FOUND_NOTHING,
    FOUND_UNREADY,
    FOUND_OLDER,
    FOUND_NEWER,
    FOUND_UNLOADABLE,
    FOUND_READY,
    FOUND_TAKEN
};

/* Takes the process's /proc files `maps` and `mem`. `address` is the mailbox's, if it is ready. */
enum finding search_for_mailbox(int maps, int memory, off_t *address);

#endif
