#include "cli/perf/stand_in.h"

#include "base/channel.h"
#include "base/descriptor.h"
#include "base/timeout.h"
#include "cli/perf/exec_helper.h"
#include "gate/memory.h"
#include "gate/messages.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A slow reader of perf's output can hold it up for long. */
enum { TIMEOUT_SECONDS = 60 };
enum { MOST_UNCLEAR_LOOKS = 200 };

static bool read_about(pid_t pid, const char *file, char *text, size_t size) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
    return read_small_file(path, text, size);
}

static bool is_awake(pid_t pid) {
    char text[64];
    const char *name_end = read_about(pid, "stat", text, sizeof text) ? strrchr(text, ')') : NULL;
    return name_end && strncmp(name_end, ") S", 3) != 0;
}

static void wait_until_asleep(pid_t parent) {
    struct timeout timeout = timeout_of(TIMEOUT_SECONDS);
    while (getppid() == parent && is_awake(parent) && timeout_nap(&timeout))
        continue;
}

/* wchan is "0" while the sleeper is on a run queue, and always where the kernel hides it. So a
 * sleep in an unknown place passes for the poll only after many looks. */
static void wait_until_polling(pid_t perf) {
    struct timeout timeout = timeout_of(TIMEOUT_SECONDS);
    for (int unclear_looks = 0; getppid() == perf && timeout_nap(&timeout);) {
        char place[64] = "";
        read_about(perf, "wchan", place, sizeof place);
        if (strstr(place, "poll"))
            return;
        if (!strstr(place, "write") && !is_awake(perf) && ++unclear_looks > MOST_UNCLEAR_LOOKS)
            return;
    }
}

/* If PROGRAM died in a region, the launcher is about to wake perf to switch it off. */
static void wait_for_launcher(const char *socket_path) {
    const struct gate_request request = {.version = GATE_VERSION, .kind = GATE_REQUEST_SETTLE};
    int connection = channel_connect(socket_path, SOCK_SEQPACKET);
    if (connection >= 0 && channel_send(connection, &request, sizeof request, NULL, 0))
        channel_receive(connection, &(char){0}, 1, NULL, &(size_t){0});
}

static _Noreturn void outlast(pid_t program, pid_t perf, const char *socket_path) {
    /* Held here, perf's pipes would not end when perf does. */
    fd_set none;
    FD_ZERO(&none);
    close_perfs_fds(&none);
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    siginfo_t end = {0};
    while (waitid(P_PID, (id_t)program, &end, WEXITED | WNOWAIT) != 0 && errno == EINTR)
        continue;
    wait_for_launcher(socket_path);
    wait_until_polling(perf);
    _exit(end.si_status + (end.si_code == CLD_EXITED ? 0 : 128));
}

void stand_in_start(const char *socket_path) {
    pid_t perf = getppid(), stand_in = getpid(), program = fork();
    if (program > 0)
        outlast(program, perf, socket_path);
    /* perf counts the stand-in too, so it must be asleep before the first region. */
    if (program == 0)
        wait_until_asleep(stand_in);
}
