/* How a launcher attaches to a running program, and detaches from it.
 *
 * The launcher writes an invitation into the program's mailbox, with the variables that a launched
 * program would have had. It rings the bell, and makes the next entry of any region take the slow
 * path. There the program connects, which needs no answer, so a stopped launcher holds nothing up.
 * From then on the two speak as they would under `run` or `stat`, over that one connection. An
 * empty invitation ends it. A forked child has the invitation too, and connects in the same way. */
#ifndef PERFREGION_ATTACH_MAILBOX_H
#define PERFREGION_ATTACH_MAILBOX_H

#include "arch/arch.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

#define ATTACH_VARIABLE "PERFREGION_ATTACH"
#define MAILBOX_FILE_NAME "perfregion-mailbox"

enum {
    MAILBOX_VERSION = 3,                     /* rises with any change to this file */
    MAILBOX_FILE_OFFSET = ARCH_LARGEST_PAGE, /* the flag comes first */
    SITE_BASE_STEP = 1 << 17,
    MAILBOX_VARIABLES_SIZE = 32 * 1024
};

enum mailbox_state {
    MAILBOX_UNREADY, /* the runtime has yet to start, or follows another copy */
    MAILBOX_READY,
    MAILBOX_PUBLISHED, /* ready, and in a file that can be opened without ptrace rights */
    MAILBOX_TAKEN,     /* the environment has made the process collect */
    MAILBOX_UNLOADABLE /* in a library that dlclose could take from under our handlers */
};

/* A failure: the program traces itself, by a clock that is not the launcher's. */
enum { MAILBOX_OTHER_CLOCK = ETIME };

enum mailbox_bell { BELL_QUIET, BELL_RUNG, BELL_BEING_ANSWERED };

struct invitation {
    uint64_t address; /* of the launcher's socket, which anyone can see and might take over */
    uint64_t secret;  /* 0 for none */
    int64_t invited;  /* its pid, in its own namespace; or 0 if its forks are invited too */
    /* The launcher's, as SO_PEERCRED shows them to the program. From another user namespace they
     * prove nothing: `user` is then -1, and the launcher's first message is the secret. The
     * program's always is. */
    int32_t pid;
    uint32_t user;
};

/* A launcher can only copy bytes in and out, so what it must change at one stroke is one byte. */
struct mailbox {
    uint32_t version;
    _Atomic uint32_t state;
    uint64_t in_use;   /* the address of this mailbox, or of the published one that replaces it */
    uint64_t flag;     /* its address */
    int32_t publisher; /* its pid */
    /* A site's runtime_word, less this, is its region. Raising it makes every site ask again. */
    _Atomic uint32_t site_base;
    struct invitation invitation;
    _Atomic int32_t failure; /* the errno for which the program could not accept */
    _Atomic uint8_t bell;
    _Atomic uint8_t is_starting;            /* no region has run yet */
    char variables[MAILBOX_VARIABLES_SIZE]; /* NAME=VALUE, each with a NUL; then one more NUL */
};

/* What a launcher reads of it. */
enum { MAILBOX_HEAD_SIZE = offsetof(struct mailbox, variables) };

/* An abstract socket, which the program can reach whatever its user and its root directory. */
socklen_t invitation_address(const struct invitation *invitation, struct sockaddr_un *address);

#endif
