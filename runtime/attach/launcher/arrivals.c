#include "attach/launcher/arrivals.h"

#include "base/listing.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static struct sockaddr_un address_of(const struct arrivals *arrivals, const char *name) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%.64s",
             arrivals->directory, name);
    return address;
}

/* Those of launchers that were killed. A live one notices nothing, and only objects to the type. */
static void remove_dead_sockets(const struct arrivals *arrivals) {
    struct listing listing;
    const int probe = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (listing_open(&listing, address_of(arrivals, "").sun_path))
        for (const char *name; (name = listing_next(&listing));) {
            const struct sockaddr_un address = address_of(arrivals, name);
            struct stat status;
            if (fstatat(arrivals->directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                S_ISSOCK(status.st_mode) &&
                connect(probe, (const struct sockaddr *)&address, sizeof address) != 0 &&
                errno == ECONNREFUSED)
                unlinkat(arrivals->directory, name, 0);
        }
    close(probe);
}

/* The directory may be another user's, so nothing in it is reached by a path that could be a link,
 * and the mode is given at birth. Workers of any user must be able to connect. */
static bool start_listening(struct arrivals *arrivals) {
    const mode_t mask = umask(0);
    mkdir(ARRIVALS_DIRECTORY, S_ISVTX | ACCESSPERMS);
    arrivals->directory = open(ARRIVALS_DIRECTORY, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    arrivals->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    const struct sockaddr_un address = address_of(arrivals, arrivals->own_name.text);
    remove_dead_sockets(arrivals);
    unlinkat(arrivals->directory, arrivals->own_name.text, 0);
    const bool is_bound =
        arrivals->listener >= 0 &&
        bind(arrivals->listener, (const struct sockaddr *)&address, sizeof address) == 0;
    umask(mask);
    return is_bound && listen(arrivals->listener, SOMAXCONN) == 0;
}

void arrivals_open(struct arrivals *arrivals, int events) {
    *arrivals = (struct arrivals){-1, -1, .filters = arrival_count_filters()};
    snprintf(arrivals->own_name.text, sizeof arrivals->own_name.text, "launcher-%d", getpid());
    if (!start_listening(arrivals) || epoll_ctl(events, EPOLL_CTL_ADD, arrivals->listener,
                                                &(struct epoll_event){.events = EPOLLIN}) != 0)
        arrivals_close(arrivals);
}

void arrivals_expect(const struct arrivals *arrivals, pid_t pid) {
    arrivals_forget(arrivals, pid);
    linkat(arrivals->directory, arrivals->own_name.text, arrivals->directory,
           arrival_name(pid, arrivals->filters).text, 0);
}

void arrivals_forget(const struct arrivals *arrivals, pid_t pid) {
    unlinkat(arrivals->directory, arrival_name(pid, arrivals->filters).text, 0);
}

int arrivals_next(const struct arrivals *arrivals, pid_t *pid) {
    const int connection = accept4(arrivals->listener, NULL, NULL, SOCK_CLOEXEC);
    struct ucred peer = {0};
    if (connection >= 0)
        getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    *pid = peer.pid;
    return connection;
}

/* The directory stays while another launcher uses it. */
void arrivals_close(struct arrivals *arrivals) {
    if (unlinkat(arrivals->directory, arrivals->own_name.text, 0) == 0)
        rmdir(ARRIVALS_DIRECTORY);
    close(arrivals->listener);
    close(arrivals->directory);
    arrivals->listener = arrivals->directory = -1;
}
