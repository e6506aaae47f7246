#include "attach/launcher/switchboard.h"

#include "base/channel.h"
#include "base/identity.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <unistd.h>

struct socket_line {
    struct socket_line *next;
    int socket;
    pid_t pid;     /* of the peer; 0 in a listener */
    ino_t network; /* a listener's namespace */
    bool has_told_secret;
};

bool switchboard_open(struct switchboard *board) {
    *board = (struct switchboard){identity_nonce(), identity_nonce(),
                                  .events = epoll_create1(EPOLL_CLOEXEC)};
    return board->events >= 0;
}

/* Takes the socket. */
static bool add_line(struct switchboard *board, struct socket_line shape) {
    struct socket_line *line = malloc(sizeof *line);
    if (!line || epoll_ctl(board->events, EPOLL_CTL_ADD, shape.socket,
                           &(struct epoll_event){EPOLLIN, {.ptr = line}}) != 0) {
        free(line);
        close(shape.socket);
        return false;
    }
    *line = shape;
    line->next = board->lines;
    board->lines = line;
    return true;
}

static void drop_line(struct switchboard *board, struct socket_line *line) {
    struct socket_line **link = &board->lines;
    while (*link != line)
        link = &(*link)->next;
    *link = line->next;
    epoll_ctl(board->events, EPOLL_CTL_DEL, line->socket, NULL);
    close(line->socket);
    free(line);
}

/* An abstract socket is seen only in the network namespace where it was made. */
static int make_socket_beside(const struct target *target) {
    int ours = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
    int theirs = openat(target->directory, "ns/net", O_RDONLY | O_CLOEXEC), made = -1;
    bool is_apart = !target_shares(target, "net");
    if (!is_apart || setns(theirs, CLONE_NEWNET) == 0)
        made = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    int cause = errno;
    if (is_apart)
        setns(ours, CLONE_NEWNET);
    close(ours);
    close(theirs);
    errno = cause;
    return made;
}

bool switchboard_listen_for(struct switchboard *board, const struct target *target) {
    struct stat network = {0};
    if (!target_shares(target, "net"))
        fstatat(target->directory, "ns/net", &network, 0);
    for (const struct socket_line *line = board->lines; line; line = line->next)
        if (!line->pid && line->network == network.st_ino)
            return true;
    struct sockaddr_un address;
    const socklen_t size =
        invitation_address(&(struct invitation){.address = board->address}, &address);
    const int listener = make_socket_beside(target);
    if (listener < 0)
        return false;
    if (bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, SOMAXCONN) == 0)
        return add_line(board, (struct socket_line){.socket = listener, .network = network.st_ino});
    close(listener);
    return false;
}

static bool tells_secret(const struct switchboard *board, int connection) {
    uint64_t secret = 0;
    return channel_receive(connection, &secret, sizeof secret, NULL, &(size_t){0}) ==
               sizeof secret &&
           secret == board->secret;
}

/* A process in another user namespace waits to hear the secret from us first. */
static void prove_ourselves(const struct switchboard *board, pid_t pid, int connection) {
    struct target target;
    struct mailbox mailbox;
    if (target_open(&target, pid, NULL) != TARGET_OPEN)
        return;
    if (target_read_mailbox(&target, &mailbox) && mailbox.invitation.secret == board->secret &&
        mailbox.invitation.user == UINT32_MAX)
        channel_send(connection, &board->secret, sizeof board->secret, NULL, 0);
    target_close(&target);
}

/* A short-lived child can be gone by now, and have left all that it measured in the connection. */
static void take_in(struct switchboard *board, struct family *family, int connection) {
    struct ucred peer = {0};
    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    const bool has_told_secret = tells_secret(board, connection);
    if (!has_told_secret && !pid_list_has(&family->members, peer.pid))
        family_update(family);
    if (!peer.pid || (!has_told_secret && !pid_list_has(&family->members, peer.pid))) {
        close(connection);
        return;
    }
    if (!has_told_secret)
        prove_ourselves(board, peer.pid, connection);
    pid_list_add(&family->members, peer.pid);
    add_line(board, (struct socket_line){
                        .socket = connection, .pid = peer.pid, .has_told_secret = has_told_secret});
}

static void take_all_in(struct switchboard *board, struct family *family, int listener) {
    for (int connection;
         (connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;)
        take_in(board, family, connection);
}

/* A new connection takes up to three rounds: to accept it, for its secret, and for its messages. */
void switchboard_serve(struct switchboard *board, struct family *family, connection_server *serve,
                       void *context) {
    enum { ROUNDS = 4, MOST_READY = 1024 };
    struct epoll_event ready[MOST_READY];
    for (int round = 0, count = 1; round < ROUNDS && count > 0; round++) {
        count = epoll_wait(board->events, ready, MOST_READY, 0);
        for (int i = 0; i < count; i++) {
            struct socket_line *line = ready[i].data.ptr;
            if (!line)
                continue;
            if (!line->pid)
                take_all_in(board, family, line->socket);
            else if (line->has_told_secret
                         ? !serve(context, line->pid, line->socket)
                         : !(line->has_told_secret = tells_secret(board, line->socket)))
                drop_line(board, line);
        }
    }
}

void switchboard_stop_listening(struct switchboard *board, struct family *family) {
    for (struct socket_line *line = board->lines, *next; line; line = next) {
        next = line->next;
        if (line->pid)
            continue;
        shutdown(line->socket, SHUT_RD);
        take_all_in(board, family, line->socket);
        drop_line(board, line);
    }
}

void switchboard_close(struct switchboard *board) {
    while (board->lines)
        drop_line(board, board->lines);
    close(board->events);
    board->events = -1;
}
