/* perfregion suggest: samples a plain build, and prints the functions that are worth a region. */
#include "cli/commands.h"
#include "cli/options/parse.h"
#include "cli/options/values.h"
#include "cli/suggest/call_rates.h"
#include "cli/suggest/print.h"
#include "cli/suggest/sampler.h"
#include "launcher/program.h"
#include "report/util/failure.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct suggest_options {
    bool json;
    int pid;
    uint64_t for_ns;
    char **program;
};

static bool take_format(void *field, const char *text, perfregion_error *error) {
    (void)error;
    bool *json = field;
    *json = strcmp(text, "json") == 0;
    return *json || strcmp(text, "table") == 0;
}

static const struct value_type format_value = {"table|json", "'table' or 'json'", take_format,
                                               .words = "table,json"};

static const struct option_row option_rows[] = {
    {"format", 'f', &format_value, offsetof(struct suggest_options, json),
     .help = "json goes to stdout, and PROGRAM's own output then to stderr"},
    {"pid", 'p', &pid_value, offsetof(struct suggest_options, pid),
     .help = "sample this running program and its descendants, until Ctrl-C or its end"},
    {"for", 0, &time_value, offsetof(struct suggest_options, for_ns),
     .help = "with -p, stop after this long, as in 10s"},
    {0},
};

/* Candidates are listed once there are enough samples to name some, and ever more rarely after. */
static const double FIRST_ROUND_NS = 40e6, NEXT_ROUND = 1.3;

struct suggesting {
    const struct suggest_options *options;
    struct launcher_state launcher;
    struct child_sampler sampler;
    struct call_rates rates;
    double next_round_ns; /* of sampled time */
    uint64_t ticked_ns;
    pid_t program; /* if we started it */
    int wait_status;
};

static void watch_candidates(struct suggesting *job) {
    struct stacks stacks;
    candidate_list candidates = {0};
    child_sampler_take(&job->sampler, &stacks);
    list_candidates(&stacks, &candidates);
    call_rates_watch(&job->rates, &candidates, stacks.samples);
    pool_clear(&stacks.pool);
}

/* No breakpoint is left armed while symbols are read, which can take long. */
static bool count_calls(void *context) {
    struct suggesting *job = context;
    struct child_sampler *sampler = &job->sampler;
    if (call_rates_tick(&job->rates, sampler)) {
        sampler->disturbed_from_ns = job->ticked_ns;
        sampler->disturbed_until_ns = clock_ns();
    } else if (sampler->sampling.sampled_ns >= job->next_round_ns) {
        job->next_round_ns = sampler->sampling.sampled_ns * NEXT_ROUND;
        call_rates_disarm(&job->rates);
        watch_candidates(job);
    }
    job->ticked_ns = clock_ns();
    return true;
}

static bool has_ended(struct suggesting *job, uint64_t elapsed_ns) {
    if (job->program)
        return waitpid(job->program, &job->wait_status, WNOHANG) == job->program;
    return job->launcher.last_interrupt ||
           (job->options->for_ns && elapsed_ns >= job->options->for_ns) ||
           (kill(job->options->pid, 0) != 0 && errno == ESRCH);
}

static void sample(struct suggesting *job) {
    struct pollfd signals = {job->launcher.signal_fd, POLLIN, 0};
    const uint64_t start = clock_ns();
    while (!has_ended(job, clock_ns() - start)) {
        quota_try(count_calls, job, NULL);
        const uint64_t drain_ns = recorder_drain(job->sampler.recorder);
        const uint64_t tick_ns = call_rates_pause_ns(&job->rates, &job->sampler);
        const uint64_t pause_ns = tick_ns < drain_ns ? tick_ns : drain_ns;
        if (ppoll(&signals, 1, &(struct timespec){.tv_nsec = (long)pause_ns}, NULL) > 0)
            launcher_pass_signals(&job->launcher, job->program);
    }
    call_rates_disarm(&job->rates);
}

static bool start_program(struct suggesting *job, perfregion_error *error) {
    const struct suggest_options *options = job->options;
    if (options->pid) {
        warn_always("sampling process %d%s", options->pid, options->for_ns ? "" : "; Ctrl-C stops");
        return true;
    }
    if ((job->program = fork()) == 0) {
        if (options->json)
            dup2(STDERR_FILENO, STDOUT_FILENO);
        launcher_restore(&job->launcher);
        program_exec(options->program);
    }
    return job->program > 0 || fail_with_errno(error, errno, "cannot start", options->program[0]);
}

static bool choose_and_print(void *context) {
    struct suggesting *job = context;
    struct stacks stacks;
    candidate_list chosen = {0}, too_short = {0};
    child_sampler_stop(&job->sampler);
    child_sampler_take(&job->sampler, &stacks);
    choose_functions(&stacks, &job->rates.too_short, &chosen, &too_short);
    (job->options->json ? print_suggestions_as_json : print_suggestions)(&stacks, &chosen);
    print_too_short(&stacks, &too_short);
    return true;
}

static int suggest(const struct suggest_options *options) {
    struct suggesting job = {
        .options = options, .rates.pool = &job.sampler.pool, .next_round_ns = FIRST_ROUND_NS};
    if (!launcher_begin(&job.launcher))
        return EXIT_OWN_FAILURE;
    perfregion_error error = {0};
    const bool ran =
        child_sampler_start(&job.sampler, options->pid, &error) && start_program(&job, &error);
    if (ran)
        sample(&job);
    launcher_end(&job.launcher);
    const bool shown =
        ran && quota_try(choose_and_print, &job, &error) &&
        (fflush(stdout) == 0 || fail_with_errno(&error, errno, "cannot write", "stdout"));
    child_sampler_free(&job.sampler);
    if (!shown)
        warn_always("cannot suggest functions: %s", error.message);
    /* PROGRAM's own failure says more than ours. */
    return !shown && !job.wait_status ? EXIT_OWN_FAILURE : program_exit_status(job.wait_status);
}

static bool check_options(const struct suggest_options *options) {
    if (options->pid && *options->program)
        return usage_error(&suggest_command, "-p samples a running program, so leave out %s",
                           *options->program);
    if (!options->pid && options->for_ns)
        return usage_error(&suggest_command, "--for goes with -p");
    return options->pid || *options->program ||
           usage_error(&suggest_command,
                       "it needs a program, as in 'perfregion suggest ./app', or -p PID");
}

static int suggest_main(int argc, char **argv) {
    struct suggest_options options = {0};
    options.program = options_parse(&suggest_command, &options, argc, argv);
    if (!options.program || !check_options(&options))
        return EXIT_OWN_FAILURE;
    int status = options.pid ? 0 : program_check(options.program[0]);
    return status ? status : suggest(&options);
}

const struct command suggest_command = {
    "suggest",
    suggest_main,
    .summary = "find the functions worth a region, in a program that has none",
    .usage = "[OPTIONS] (-p PID | [--] PROGRAM [ARGS])",
    .description = "Samples the CPU time of PROGRAM, built with -g and without the plugin. Prints "
                   "to stderr the few functions that explain it, and the flag that marks them.",
    .remarks = PROGRAM_EXIT_STATUS,
    .examples = "  perfregion suggest ./app input.json\n"
                "  perfregion suggest -f json ./app | jq -r .flag",
    .tables = {{.rows = option_rows}},
    .operands = OFFER_PROGRAM,
};
