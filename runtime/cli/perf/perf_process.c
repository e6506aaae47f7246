#include "cli/perf/perf_process.h"

#include "base/warn.h"
#include "cli/commands.h"
#include "cli/perf/exec_helper.h"
#include "events/perf_refusal.h"
#include "gate/launcher/perf_output.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

bool perf_is_installed(void) {
    if (program_is_on_path("perf"))
        return true;
    warn_always("perf is not on PATH. Install it (Debian: apt install linux-perf; Ubuntu: apt "
                "install linux-tools-$(uname -r); Fedora: dnf install perf), or use 'perfregion "
                "run', which needs no perf");
    return false;
}

static size_t count_words(const char *const *words) {
    size_t count = 0;
    while (words[count])
        count++;
    return count;
}

static _Noreturn void exec_perf(const struct perf_options *options, const int fds[2],
                                const char *helper) {
    char control[64];
    snprintf(control, sizeof control, "--control=fd:%d,%d", fds[0], fds[1]);
    const char *const *parts[] = {
        (const char *const[]){"perf", options->tool->name, "--delay=-1", control, NULL},
        options->tool->defaults, (const char *const *)options->for_perf,
        (const char *const[]){"--", helper, EXEC_HELPER_COMMAND, NULL},
        (const char *const *)options->program};
    size_t count = 0;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        count += count_words(parts[i]);
    const char **argv = calloc(count + 1, sizeof *argv), **next = argv;
    if (!argv)
        _exit(EXIT_OWN_FAILURE);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        for (const char *const *word = parts[i]; *word; word++)
            *next++ = *word;
    program_exec((char *const *)argv);
}

/* perf gets a process group of its own: at Ctrl-C it would send PROGRAM a SIGTERM, or lose its
 * status. It dumps no core, since perf record repeats PROGRAM's fatal signal on itself. */
static void prepare_perf(const struct perf_ends *ends, const char *socket_path, bool stand_in) {
    char helper_setting[160];
    snprintf(helper_setting, sizeof helper_setting, "%d%c%s", getpgrp(), stand_in ? '+' : ':',
             socket_path);
    setenv(EXEC_HELPER_VARIABLE, helper_setting, 1);
    if (getpgrp() > 0)
        setpgid(0, 0);
    struct rlimit core_size;
    if (getrlimit(RLIMIT_CORE, &core_size) == 0)
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, core_size.rlim_max});
    dup2(ends->errors, STDERR_FILENO);
    fcntl(ends->control[0], F_SETFD, 0);
    fcntl(ends->control[1], F_SETFD, 0);
    /* It may write to the terminal from the background, and must outlive a dead launcher. */
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGTTOU);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    signal(SIGPIPE, SIG_IGN);
}

pid_t perf_start(const struct perf_options *options, const struct perf_ends *ends,
                 const char *helper, const char *socket_path) {
    pid_t pid = fork();
    if (pid != 0)
        return pid;
    prepare_perf(ends, socket_path, options->prints_intervals && !options->counts_one_task);
    exec_perf(options, ends->control, helper);
}

/* The errno for the most modest event that has this sample type, or 0. */
static int try_an_event(uint64_t sample_type) {
    struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof event,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .sample_type = sample_type,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
    int fd = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? errno : close(fd);
}

void perf_explain_failure(const struct child *perf, const struct perf_options *options) {
    int cause = try_an_event(0);
    perfregion_error error;
    perf_explain_open(cause, PERF_ACCESS_USER, &error);
    if (cause)
        warn_always("perf cannot measure here: %s", error.message);
    else if (options->records_stacks && !options->only_user_stacks &&
             try_an_event(PERF_SAMPLE_CALLCHAIN) == EACCES)
        warn_always("perf ended before the program started. This user may not record the kernel's "
                    "part of call graphs: add --user-callchains");
    else
        warn_always("perf ended with status %d before the program started",
                    program_exit_status(perf->status));
}

/* perf stat exits with PROGRAM's status or names its signal; perf record shares its fate. */
int perf_program_status(const struct child *perf, const struct child *program, int blamed_signal) {
    if (program->reaped)
        return program_exit_status(program->status);
    return blamed_signal ? 128 + blamed_signal : program_exit_status(perf->status);
}
