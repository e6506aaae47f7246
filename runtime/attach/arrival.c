#include "attach/arrival.h"

#include "base/descriptor.h"
#include "base/patience.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

struct arrival_name arrival_name(pid_t pid, int filters) {
    struct arrival_name name;
    snprintf(name.text, sizeof name.text, "%d.%d", pid, filters);
    return name;
}

/* -1 if there is no such line. */
static int number_after(const char *text, const char *label) {
    const char *line = strstr(text, label);
    return line ? atoi(line + strlen(label)) : -1;
}

/* Before Linux 5.9, there is only the mode. */
int arrival_count_filters(void) {
    static char status[4096];
    if (!read_small_file("/proc/self/status", status, sizeof status))
        return -1;
    return number_after(status, "\nSeccomp:") ? number_after(status, "\nSeccomp_filters:") : 0;
}

/* The name of a process can have anything in it, so the fields are found from its end. */
static bool read_ids(const char *path, pid_t *pid, pid_t *parent) {
    char text[128] = "";
    read_small_file(path, text, sizeof text);
    const char *after_name = strrchr(text, ')');
    if (!after_name || strlen(after_name) < strlen(") S 1"))
        return false;
    *pid = atoi(text);
    *parent = atoi(after_name + strlen(") S "));
    return true;
}

pid_t parent_of_process(pid_t pid) {
    char path[32];
    pid_t parent;
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    return read_ids(path, &pid, &parent) ? parent : 0;
}

static bool exists(const char *path) {
    const int fd = open(path, O_PATH | O_CLOEXEC);
    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

/* Anyone can put a socket there, but only those who could attach to us may keep us waiting. */
static bool wait_at(const struct sockaddr_un *address) {
    const int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (connection < 0)
        return false;
    struct ucred peer;
    const bool is_launcher =
        connect(connection, (const struct sockaddr *)address, sizeof *address) == 0 &&
        getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
        (peer.uid == 0 || peer.uid == geteuid());
    if (is_launcher) {
        patience_begin_visit();
        patience_await_message(connection);
    }
    close(connection);
    return is_launcher;
}

/* A static program may have been started under a filter that allows it to open nothing. */
bool arrival_await_launcher(void) {
    pid_t pid, parent;
    if (!getauxval(AT_BASE) || !exists(ARRIVALS_DIRECTORY) ||
        !read_ids("/proc/self/stat", &pid, &parent))
        return false;
    for (const int filters = arrival_count_filters(); filters >= 0 && pid > 0;
         pid = parent_of_process(pid)) {
        struct sockaddr_un address = {.sun_family = AF_UNIX};
        snprintf(address.sun_path, sizeof address.sun_path, ARRIVALS_DIRECTORY "/%s",
                 arrival_name(pid, filters).text);
        if (exists(address.sun_path) && wait_at(&address))
            return true;
    }
    return false;
}
