#include "base/channel.h"

#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

union control {
    struct cmsghdr header;
    char room[CMSG_SPACE(CHANNEL_MAX_FDS * sizeof(int))];
};

void channel_limit_waits(int socket) {
    const struct timeval timeout = {.tv_sec = CHANNEL_TIMEOUT_SECONDS};
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
}

static _Atomic int offered = -1;

void channel_offer(int connection) {
    offered = connection;
}

int channel_connect(const char *path, int type) {
    if (strcmp(path, CHANNEL_OFFERED) == 0)
        return move_out_of_the_way(fcntl(offered, F_DUPFD_CLOEXEC, 0));
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    memcpy(address.sun_path, path, strlen(path));
    int fd = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    channel_limit_waits(fd);
    if (connect(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return move_out_of_the_way(fd);
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

bool channel_send(int socket, const void *message, size_t size, const int *fds, size_t fd_count) {
    if (fd_count > CHANNEL_MAX_FDS) {
        errno = EMFILE;
        return false;
    }
    union control control = {.room = {0}};
    struct msghdr envelope = {.msg_iov = &(struct iovec){(void *)message, size}, .msg_iovlen = 1};
    if (fd_count) {
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        control.header.cmsg_len = CMSG_LEN(fd_count * sizeof(int));
        memcpy(CMSG_DATA(&control.header), fds, fd_count * sizeof(int));
        envelope.msg_control = &control;
        envelope.msg_controllen = CMSG_SPACE(fd_count * sizeof(int));
    }
    ssize_t sent;
    do
        sent = sendmsg(socket, &envelope, MSG_NOSIGNAL);
    while (sent < 0 && errno == EINTR);
    return sent == (ssize_t)size;
}

ssize_t channel_receive(int socket, void *message, size_t size, int *fds, size_t *fd_count) {
    union control control;
    struct msghdr envelope = {.msg_iov = &(struct iovec){message, size},
                              .msg_iovlen = 1,
                              .msg_control = &control,
                              .msg_controllen = sizeof control};
    ssize_t received;
    do
        received = recvmsg(socket, &envelope, MSG_CMSG_CLOEXEC);
    while (received < 0 && errno == EINTR);

    size_t room = *fd_count;
    *fd_count = 0;
    if (received < 0 || !CMSG_FIRSTHDR(&envelope) || control.header.cmsg_type != SCM_RIGHTS)
        return received;
    for (size_t i = 0; CMSG_LEN((i + 1) * sizeof(int)) <= control.header.cmsg_len; i++) {
        int fd;
        memcpy(&fd, CMSG_DATA(&control.header) + i * sizeof fd, sizeof fd);
        if (i < room)
            fds[(*fd_count)++] = fd;
        else
            close(fd);
    }
    return received;
}
