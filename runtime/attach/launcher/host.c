#include "attach/launcher/host.h"

#include "base/clock.h"
#include "base/timeout.h"
#include "base/warn.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

enum { MOST_RETRIES = 5, LOCK_RETRY_US = 1000 };

/* The time between two looks doubles, up to some seconds. A new child can be closed to us until it
 * has published its mailbox. */
enum { FIRST_GAP_NS = 10 * 1000 * 1000, MOST_DOUBLINGS = 9, LOOKS_AT_CLOSED = 3 };

static void refuse(struct host *host, const char *what, const char *cause) {
    error_set(&host->why_not, PERFREGION_ERROR_UNSUPPORTED, 0, "%s%s", what, cause);
    target_close(&host->target);
    host->state = HOST_REFUSED;
    host->is_missed = true;
}

/* Only the process's user and root can open this directory. A launcher that has just been killed
 * holds the lock until its guardian is done. */
static bool take_lock(struct host *host) {
    if (host->lock < 0)
        host->lock = openat(host->target.directory, "fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct timeout timeout = timeout_of(1);
    while (flock(host->lock, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK || !host->is_named || !timeout_remains(&timeout))
            return false;
        usleep(LOCK_RETRY_US);
    }
    return true;
}

/* A child that has the invitation from its parent can have given itself a filter since. */
static void judge_open_target(struct host *host, const struct visit_offer *offer) {
    host->state = HOST_READY;
    host->is_filtered = target_is_filtered(&host->target);
    if (host->is_filtered && !offer->despite_seccomp) {
        if (target_holds(&host->target, offer->board.secret))
            target_ring(&host->target, (struct invitation){0});
        refuse(host,
               "it has a seccomp filter, which may kill it for a system call that measuring "
               "makes; to take that risk, add --despite-seccomp",
               "");
    } else if (!take_lock(host)) {
        const int cause = errno;
        if (target_is_gone(&host->target)) {
            target_close(&host->target);
            host->state = HOST_UNREADY;
            return;
        }
        refuse(host,
               cause == EWOULDBLOCK ? "another perfregion is attached to it; end that one first"
                                    : errno_text(cause),
               "");
    }
}

void host_look(struct host *host, const struct visit_offer *offer) {
    const enum target_outlook outlook = target_open(&host->target, host->pid, &host->why_not);
    host->pid = host->target.pid;
    host->next_look_ns =
        clock_ns() +
        ((uint64_t)FIRST_GAP_NS << (host->looks < MOST_DOUBLINGS ? host->looks : MOST_DOUBLINGS));
    host->looks++;
    if (outlook == TARGET_OPEN) {
        judge_open_target(host, offer);
    } else if (outlook == TARGET_ENDED) {
        host->state = HOST_ENDED;
    } else if (outlook == TARGET_UNFIT ||
               (outlook == TARGET_CLOSED && (host->is_named || host->looks >= LOOKS_AT_CLOSED))) {
        host->state = HOST_REFUSED;
        host->is_missed = outlook == TARGET_UNFIT || host->is_named;
    }
}

void host_listen(struct host *host, struct visit_offer *offer) {
    if (!switchboard_listen_for(&offer->board, &host->target))
        refuse(host,
               errno == EPERM ? "it has a network namespace of its own; attach from inside "
                                "its container, or as root"
                              : errno_text(errno),
               "");
}

static bool ring(const struct host *host, const struct visit_offer *offer) {
    const struct target *target = &host->target;
    return target_ring(target, (struct invitation){
                                   .address = offer->board.address,
                                   .secret = offer->board.secret,
                                   .invited = offer->is_inherited ? 0 : target->inner_pid,
                                   .pid = target_shares(target, "pid") ? getpid() : 0,
                                   .user = target_shares(target, "user") ? geteuid() : UINT32_MAX});
}

static bool is_starting(const struct host *host) {
    struct mailbox mailbox;
    return target_read_mailbox(&host->target, &mailbox) && mailbox.is_starting;
}

bool host_invite(struct host *host, struct visit_offer *offer) {
    struct mailbox mailbox;
    host_listen(host, offer);
    if (host->state != HOST_READY)
        return false;
    host->state = HOST_INVITED;
    host->was_invited = true;
    if (target_read_mailbox(&host->target, &mailbox) &&
        mailbox.invitation.secret == offer->board.secret && !mailbox.invitation.invited &&
        !mailbox.failure)
        return false;
    if (target_put_variables(&host->target, offer->variables, offer->size) && ring(host, offer))
        return !is_starting(host);
    const int cause = errno;
    if (!target_is_gone(&host->target))
        refuse(host, "", errno_text(cause));
    return false;
}

/* It waited in vain: for us, or for a thread to let go of the last launcher's collectors. */
static bool has_given_up(struct host *host, const struct mailbox *mailbox) {
    const bool gave_up = mailbox->failure == EAGAIN || mailbox->failure == EBUSY;
    if (gave_up && !host->retries++)
        warn_always("we did not answer in time for process %d, so its first calls are not counted",
                    host->pid);
    return gave_up;
}

static void note_end(const struct host *host) {
    if (host->is_filtered)
        warn_always(
            "process %d ended while we were attached; its seccomp filter may have killed it",
            host->pid);
}

static void start_over(struct host *host) {
    target_close(&host->target);
    host->state = HOST_UNREADY;
    host->looks = 0;
    host->next_look_ns = 0;
}

/* What we have open can be its parent's memory, which it shared after a vfork. */
void host_note_exec(struct host *host) {
    if (host->state == HOST_INVITED && !is_starting(host))
        start_over(host);
    host->next_look_ns = 0;
}

void host_check(struct host *host, const struct visit_offer *offer) {
    struct mailbox mailbox;
    if (target_is_gone(&host->target) || !target_read_mailbox(&host->target, &mailbox)) {
        note_end(host);
        start_over(host);
    } else if (mailbox.invitation.secret != offer->board.secret) {
        refuse(host, "another perfregion has taken it over", "");
    } else if (has_given_up(host, &mailbox) && host->retries <= MOST_RETRIES) {
        ring(host, offer);
    } else if (mailbox.failure == MAILBOX_OTHER_CLOCK) {
        refuse(host, "it is tracing itself by another clock; attach once it has stopped", "");
    } else if (mailbox.failure) {
        refuse(host, "it could not connect to us: ", errno_text(mailbox.failure));
    }
}

void host_explain(const struct host *host) {
    warn_always("cannot attach to process %d: %s", host->pid, host->why_not.message);
}

void host_take_leave(struct host *host, const struct visit_offer *offer) {
    struct mailbox mailbox;
    if (host->state == HOST_INVITED && target_is_gone(&host->target))
        note_end(host);
    else if (host->state == HOST_INVITED && target_read_mailbox(&host->target, &mailbox) &&
             mailbox.invitation.secret == offer->board.secret)
        has_given_up(host, &mailbox);
}

void host_free(struct host *host) {
    if (host->state == HOST_READY || host->state == HOST_INVITED)
        target_close(&host->target);
    close(host->lock);
    free(host);
}
