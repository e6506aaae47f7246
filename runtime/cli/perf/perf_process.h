/* Starting perf, and learning from it how PROGRAM ended. */
#ifndef PERFREGION_CLI_PERF_PERF_PROCESS_H
#define PERFREGION_CLI_PERF_PERF_PROCESS_H

#include "gate/launcher/perf_options.h"

#include <sys/types.h>

/* perf's ends of its pipes. */
struct perf_ends {
    int control[2]; /* commands, then acks */
    int errors;
};

struct child {
    pid_t pid;
    bool reaped; /* by us: PROGRAM is ours to reap only if perf has not */
    int status;
};

/* False, with the cure, if there is no perf on PATH. */
bool perf_is_installed(void);

/* Starts it paused, with the exec helper as its workload. Returns its pid, or -1 with errno. */
pid_t perf_start(const struct perf_options *options, const struct perf_ends *ends,
                 const char *helper, const char *socket_path);

/* Says why perf ended before PROGRAM could start, and what cures that. */
void perf_explain_failure(const struct child *perf, const struct perf_options *options);

/* PROGRAM's exit status. `blamed_signal` is the one that perf reported, or 0. */
int perf_program_status(const struct child *perf, const struct child *program, int blamed_signal);

#endif
