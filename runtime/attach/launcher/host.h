/* One process of those that a launcher visits. */
#ifndef PERFREGION_ATTACH_LAUNCHER_HOST_H
#define PERFREGION_ATTACH_LAUNCHER_HOST_H

#include "attach/launcher/switchboard.h"

enum host_state {
    HOST_UNREADY, /* it has no runtime so far, and is looked at now and then */
    HOST_READY,   /* to be invited */
    HOST_INVITED,
    HOST_REFUSED,
    HOST_ENDED
};

struct host {
    struct host *next;
    pid_t pid;
    enum host_state state;
    struct target target; /* open while it is ready or invited */
    int lock;             /* which keeps other launchers off it, or -1 */
    perfregion_error why_not;
    uint64_t next_look_ns;
    int looks, retries;
    bool is_named; /* by the user */
    bool was_invited, is_filtered;
    bool is_missed; /* it has the runtime, or is named, but is not measured */
};

/* What all hosts of a visit are offered. */
struct visit_offer {
    struct switchboard board;
    bool despite_seccomp;
    bool is_inherited; /* by their forks */
    size_t size;
    char variables[MAILBOX_VARIABLES_SIZE];
};

/* Of an unready one. Nothing is written to it. */
void host_look(struct host *host, const struct visit_offer *offer);

/* Of a ready one: gives it a socket to connect to. */
void host_listen(struct host *host, struct visit_offer *offer);

/* Of a ready one. True if it may have run regions before: it neither has the invitation from its
 * parent, nor is just starting. */
bool host_invite(struct host *host, struct visit_offer *offer);

/* It says that it is a new program. */
void host_note_exec(struct host *host);

/* Of an invited one: notices its end, an exec, or that it could not accept. */
void host_check(struct host *host, const struct visit_offer *offer);

/* Says why it cannot be attached to. */
void host_explain(const struct host *host);

/* Before it is sent away or forgotten: says what has gone wrong since the last check. */
void host_take_leave(struct host *host, const struct visit_offer *offer);

void host_free(struct host *host);

#endif
