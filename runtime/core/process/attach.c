#include "core/process/attach.h"

#include "attach/arrival.h"
#include "attach/note.h"
#include "base/channel.h"
#include "base/clock.h"
#include "base/descriptor.h"
#include "base/environment.h"
#include "base/flag.h"
#include "base/futex.h"
#include "base/memory.h"
#include "base/patience.h"
#include "base/settings.h"
#include "base/signal_guard.h"
#include "base/timeout.h"
#include "base/warn.h"
#include "core/edge/catch_up.h"
#include "core/process/control.h"
#include "core/process/copies.h"
#include "core/tree/collecting.h"
#include "perfregion/site.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* For another thread of the program's own. */
enum { THREAD_TIMEOUT_SECONDS = 1 };

DEFINE_NOTE(NOTE_OF_MAILBOX, own_mailbox);

static bool (*activate_process)(void);
static struct descriptor published_file;
static _Atomic uint32_t is_answering;
static uint64_t accepted_secret; /* 0 unless a launcher is attached */
static uint64_t tried_secret;    /* a launcher that asks again gets no new patience */
static char *variables;          /* the settings point into it */

static struct mailbox *make_shared_mailbox(void) {
    const int fd = move_out_of_the_way(flag_make_file(MAILBOX_FILE_NAME, sizeof(struct mailbox)));
    struct mailbox *shared = MAP_FAILED;
    if (descriptor_remember(&published_file, fd))
        shared =
            mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, fd, MAILBOX_FILE_OFFSET);
    if (shared != MAP_FAILED)
        return shared;
    signal_guard_absorb(errno);
    WARN_ONCE(ATTACH_VARIABLE " has no effect: %s", errno_text(errno));
    descriptor_close(&published_file);
    return NULL;
}

static void fill_in(struct mailbox *mailbox, enum mailbox_state state) {
    mailbox->version = MAILBOX_VERSION;
    mailbox->site_base = process.mailbox->site_base;
    mailbox->is_starting = own_mailbox.is_starting;
    mailbox->flag = (uintptr_t)&perfregion_active_v2;
    mailbox->in_use = own_mailbox.in_use = (uintptr_t)mailbox;
    process.mailbox = mailbox;
    mailbox->state = state;
    collecting_update_flag();
}

static void publish(void) {
    struct mailbox *shared = make_shared_mailbox();
    fill_in(&own_mailbox, MAILBOX_READY);
    if (shared) {
        flag_share(published_file.fd);
        shared->publisher = getpid();
        fill_in(shared, MAILBOX_PUBLISHED);
    }
}

void attach_open_mailbox(bool (*activate)(void)) {
    activate_process = activate;
    own_mailbox.is_starting = true;
    if (process.collectors)
        fill_in(&own_mailbox, MAILBOX_TAKEN);
    else if (settings_switch(ATTACH_VARIABLE) && activate())
        publish();
    else
        fill_in(&own_mailbox, copies_may_be_unloaded() ? MAILBOX_UNLOADABLE : MAILBOX_READY);
    if (!process.collectors && arrival_await_launcher())
        tried_secret = process.mailbox->invitation.secret;
    own_mailbox.is_starting = process.mailbox->is_starting = false;
}

/* Anyone could have taken the address of a launcher that has died. */
static bool leads_to_launcher(int connection, const struct invitation *invitation) {
    struct ucred peer;
    if (invitation->user != UINT32_MAX) {
        errno = ECONNREFUSED;
        return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) ==
                   0 &&
               peer.pid == invitation->pid && peer.uid == invitation->user;
    }
    uint64_t secret = 0;
    if (!patience_await_message(connection))
        return false;
    channel_receive(connection, &secret, sizeof secret, NULL, &(size_t){0});
    errno = ECONNREFUSED;
    return secret == invitation->secret;
}

static bool reach_launcher(int connection, const struct invitation *invitation) {
    struct sockaddr_un address;
    const socklen_t size = invitation_address(invitation, &address);
    return connect(connection, (struct sockaddr *)&address, size) == 0 &&
           leads_to_launcher(connection, invitation) &&
           channel_send(connection, &invitation->secret, sizeof invitation->secret, NULL, 0);
}

/* The collectors find the launcher as they would at load, and take copies of the connection. */
static bool start_collectors(int connection) {
    struct settings settings;
    environment_replace(variables);
    unsigned started = 0;
    const bool can_obey = !(process.collectors & COLLECT_ON_REQUEST) || clock_agrees();
    if (can_obey) {
        channel_offer(connection);
        settings_read(&settings);
        started = control_start(&settings);
        channel_offer(-1);
    }
    environment_replace(NULL);
    errno = can_obey ? EAGAIN : MAILBOX_OTHER_CLOCK;
    return started;
}

/* A thread that is at an edge keeps the last launcher's collectors until it is past it. */
static bool is_idle_again(void) {
    struct timeout timeout = timeout_of(THREAD_TIMEOUT_SECONDS);
    while (!catch_up_settle())
        if (!timeout_nap(&timeout))
            return false;
    return true;
}

static bool accept_invitation(const struct invitation *invitation) {
    if (copies_leader() || !is_idle_again()) {
        errno = EBUSY;
        return false;
    }
    memory_unmap(variables, MAILBOX_VARIABLES_SIZE);
    if (!(variables = memory_map(MAILBOX_VARIABLES_SIZE)) || !activate_process())
        return false;
    /* The last two bytes stay NUL. */
    memcpy(variables, process.mailbox->variables, MAILBOX_VARIABLES_SIZE - 2);
    if (invitation->secret != tried_secret)
        patience_begin_visit();
    tried_secret = invitation->secret;
    const int connection =
        move_out_of_the_way(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (connection < 0)
        return false;
    const bool accepted = reach_launcher(connection, invitation) && start_collectors(connection);
    const int cause = errno;
    close(connection);
    errno = cause;
    return accepted;
}

static void detach(void) {
    if (accepted_secret)
        control_stop();
    accepted_secret = 0;
}

static void obey(struct mailbox *mailbox) {
    const struct invitation invitation = mailbox->invitation;
    if (invitation.secret == accepted_secret)
        return;
    detach();
    if (!invitation.secret || (invitation.invited && invitation.invited != getpid()))
        return;
    if (accept_invitation(&invitation))
        accepted_secret = invitation.secret;
    else
        mailbox->failure = errno;
}

static bool turn_bell(struct mailbox *mailbox, uint8_t from, uint8_t to) {
    return atomic_compare_exchange_strong(&mailbox->bell, &from, to);
}

/* Other threads wait, so that they miss no call. Not for ever: one may hold a lock of libc's. */
void attach_answer(void) {
    struct timeout timeout = timeout_of(THREAD_TIMEOUT_SECONDS);
    while (atomic_exchange(&is_answering, true)) {
        if (!timeout_remains(&timeout))
            return;
        futex_wait(&is_answering, true, TIMEOUT_SLICE_NS);
    }
    struct mailbox *mailbox = process.mailbox;
    while (turn_bell(mailbox, BELL_RUNG, BELL_BEING_ANSWERED)) {
        obey(mailbox);
        turn_bell(mailbox, BELL_BEING_ANSWERED, BELL_QUIET);
    }
    collecting_update_flag();
    is_answering = false;
    futex_wake(&is_answering);
}

/* The child accepts at its first region, so one that has none costs nothing. */
static void inherit_invitation(struct mailbox *mailbox, const struct mailbox *parents) {
    if (!parents->invitation.secret || parents->invitation.invited)
        return;
    if (mailbox != parents) {
        mailbox->invitation = parents->invitation;
        memcpy(mailbox->variables, parents->variables, sizeof mailbox->variables);
    }
    mailbox->failure = 0;
    mailbox->site_base += SITE_BASE_STEP;
    mailbox->bell = BELL_RUNG;
}

void attach_forget(void) {
    struct mailbox *parents = process.mailbox;
    is_answering = false;
    own_mailbox.bell = BELL_QUIET;
    if (parents != &own_mailbox) {
        descriptor_close(&published_file);
        publish();
    }
    inherit_invitation(process.mailbox, parents);
    if (parents != &own_mailbox)
        munmap(parents, sizeof *parents);
    if (own_mailbox.state == MAILBOX_TAKEN)
        return;
    /* The fork may have come in the midst of an answer. */
    channel_offer(-1);
    environment_replace(NULL);
    accepted_secret = tried_secret = 0;
    control_stop();
}
