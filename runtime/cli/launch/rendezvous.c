#include "cli/launch/rendezvous.h"

#include "base/environment.h"
#include "base/warn.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static const char socket_name[] = "/socket";

static bool bind_socket(struct rendezvous *rendezvous, int socket_type) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path, rendezvous->path, sizeof address.sun_path);
    rendezvous->socket = socket(AF_UNIX, socket_type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return rendezvous->socket >= 0 &&
           bind(rendezvous->socket, (struct sockaddr *)&address, sizeof address) == 0 &&
           (socket_type == SOCK_DGRAM || listen(rendezvous->socket, SOMAXCONN) == 0);
}

static bool open_under(struct rendezvous *rendezvous, const char *parent, int socket_type) {
    const size_t room = sizeof rendezvous->path - strlen(socket_name);
    if (!parent || *parent != '/' ||
        (size_t)snprintf(rendezvous->path, room, "%s/perfregion-XXXXXX", parent) >= room ||
        !mkdtemp(rendezvous->path))
        return false;
    memcpy(strchr(rendezvous->path, '\0'), socket_name, sizeof socket_name);
    if (bind_socket(rendezvous, socket_type))
        return true;
    int cause = errno;
    rendezvous_close(rendezvous);
    errno = cause;
    return false;
}

bool rendezvous_open(struct rendezvous *rendezvous, int socket_type) {
    *rendezvous = (struct rendezvous){.socket = -1};
    if (open_under(rendezvous, environment_text("TMPDIR"), socket_type) ||
        open_under(rendezvous, "/tmp", socket_type) ||
        open_under(rendezvous, "/dev/shm", socket_type))
        return true;
    warn_always(
        "cannot make a socket under $TMPDIR, /tmp or /dev/shm: %s; set TMPDIR to a writable "
        "directory with a short path",
        errno_text(errno));
    return false;
}

void rendezvous_close(struct rendezvous *rendezvous) {
    if (rendezvous->socket >= 0)
        close(rendezvous->socket);
    rendezvous->socket = -1;
    unlink(rendezvous->path);
    *strrchr(rendezvous->path, '/') = '\0';
    rmdir(rendezvous->path);
}
