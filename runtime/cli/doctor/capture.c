#include "cli/doctor/checks.h"

#include "base/clock.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TIMEOUT_MS = 30000, NS_PER_MS = 1000000 };

static pid_t spawn_into(const char *const *argv, int output) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    pid_t child;
    int cause = posix_spawnp(&child, argv[0], &actions, NULL, (char *const *)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    return cause ? -1 : child;
}

/* False if the end does not come in time. */
static bool read_to_end(int pipe, char *output, size_t size) {
    uint64_t start = clock_ns();
    for (size_t length = 0;;) {
        int left = TIMEOUT_MS - (int)((clock_ns() - start) / NS_PER_MS);
        if (left <= 0 || poll(&(struct pollfd){pipe, POLLIN, 0}, 1, left) <= 0)
            return false;
        char surplus[1024];
        bool full = length == size - 1;
        ssize_t got = full ? read(pipe, surplus, sizeof surplus)
                           : read(pipe, output + length, size - 1 - length);
        if (got <= 0)
            return true;
        length += full ? 0 : (size_t)got;
    }
}

bool capture_command(const char *const *argv, char *output, size_t size) {
    memset(output, 0, size);
    int ends[2], status = -1;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    pid_t child = spawn_into(argv, ends[1]);
    close(ends[1]);
    if (child > 0 && !read_to_end(ends[0], output, size))
        kill(child, SIGKILL);
    close(ends[0]);
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}
