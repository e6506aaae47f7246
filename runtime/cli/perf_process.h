/* Starting perf, and learning from it how PROGRAM ended. */
#ifndef PERFREGION_CLI_PERF_PROCESS_H
#define PERFREGION_CLI_PERF_PROCESS_H

#include "cli/exec_helper.h"
#include "cli/perf_options.h"

struct child {
    pid_t pid;
    bool reaped; /* by us: PROGRAM is ours to reap only if perf has not */
    int status;
};

/* False, with the cure, if there is no perf on PATH. */
bool perf_is_installed(void);

/* Starts it paused, with `stderr_fd` as its stderr and the exec helper as its workload. Returns its
 * pid, or -1 with errno. */
pid_t perf_start(const struct perf_options *options, const struct program_setting *setting,
                 const char *helper, const char *socket_path, int stderr_fd);

/* Says why perf ended before PROGRAM could start, and what cures that. */
void perf_explain_failure(const struct child *perf);

/* PROGRAM's exit status. `blamed_signal` is the one that perf reported, or 0. */
int perf_program_status(const struct child *perf, const struct child *program, int blamed_signal);

#endif
