#include "attach/launcher/guardian.h"

#include "attach/launcher/target.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Time for the threads that are at an edge to pass it. */
enum { EDGE_US = 1000, TARGETS_AT_ONCE = 32 };

/* Twice, since a site that is just being looked up can miss the first. */
static void send_away(struct target *targets, size_t count) {
    for (int ring = 0; count && ring < 2; ring++) {
        for (size_t i = 0; i < count; i++)
            target_ring(&targets[i], (struct invitation){0});
        usleep(EDGE_US);
    }
    while (count)
        target_close(&targets[--count]);
}

static bool send_members_away(const struct pid_list *members, uint64_t secret) {
    struct target targets[TARGETS_AT_ONCE];
    size_t count = 0;
    bool has_found_any = false;
    for (size_t i = 0; i < members->count; i++) {
        if (target_open(&targets[count], members->items[i], NULL) != TARGET_OPEN)
            continue;
        if (!target_holds(&targets[count], secret)) {
            target_close(&targets[count]);
            continue;
        }
        has_found_any = true;
        if (++count == TARGETS_AT_ONCE) {
            send_away(targets, count);
            count = 0;
        }
    }
    send_away(targets, count);
    return has_found_any;
}

/* Until its turn comes, each can fork more that hold the secret. */
void send_family_away(struct family *family, uint64_t secret) {
    enum { MOST_ROUNDS = 8 };
    for (int round = 0; round < MOST_ROUNDS; round++) {
        family_update(family);
        if (!send_members_away(&family->members, secret))
            return;
    }
}

static bool receive(int lifeline, pid_t *news) {
    ssize_t size;
    while ((size = read(lifeline, news, sizeof *news)) < 0 && errno == EINTR)
        continue;
    return size == sizeof *news;
}

/* It has a session and a name of its own, to be missed by what is aimed at our job or our name. */
static _Noreturn void stand_guard(int lifeline, uint64_t secret, struct arrivals *arrivals) {
    setsid();
    prctl(PR_SET_NAME, "region-detacher");
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        close(fd);
    shutdown(lifeline, SHUT_WR); /* out of harm's way, so the launcher may go on */
    struct family family = {0};
    for (pid_t news; receive(lifeline, &news);)
        (news > 0 ? pid_list_add : pid_list_remove)(&family.members, news > 0 ? news : -news);
    for (size_t i = 0; i < family.members.count; i++)
        arrivals_forget(arrivals, family.members.items[i]);
    arrivals_close(arrivals);
    send_family_away(&family, secret);
    _exit(0);
}

bool guardian_post(struct guardian *guardian, uint64_t secret, struct arrivals *arrivals) {
    int lifeline[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, lifeline) != 0 ||
        (guardian->pid = fork()) < 0)
        return false;
    close(lifeline[!guardian->pid]);
    if (!guardian->pid)
        stand_guard(lifeline[0], secret, arrivals);
    receive(guardian->lifeline = lifeline[1], &(pid_t){0});
    return true;
}

static void tell(const struct guardian *guardian, pid_t news) {
    if (guardian->pid > 0)
        send(guardian->lifeline, &news, sizeof news, MSG_NOSIGNAL);
}

void guardian_add(const struct guardian *guardian, pid_t pid) {
    tell(guardian, pid);
}

void guardian_remove(const struct guardian *guardian, pid_t pid) {
    tell(guardian, -pid);
}

void guardian_relieve(struct guardian *guardian) {
    if (guardian->pid <= 0)
        return;
    if (waitpid(guardian->pid, NULL, WNOHANG) == 0) {
        kill(guardian->pid, SIGKILL);
        waitpid(guardian->pid, NULL, 0);
    }
    close(guardian->lifeline);
    guardian->pid = 0;
}
