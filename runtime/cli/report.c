#include "base/warn.h"
#include "cli/commands.h"
#include "cli/metrics.h"
#include "cli/options/parse.h"
#include "cli/options/values.h"
#include "cli/reporting.h"
#include "report/util/failure.h"
#include "report/util/output.h"
#include "report/write/formats.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

struct report_options {
    const struct report_format *format;
    enum grouping by;
    const char *region_globs, *metrics, *output, *directory;
};

static struct choice format_choice(size_t index) {
    return (struct choice){report_formats[index].name, report_formats[index].summary};
}

static bool take_format(void *field, const char *text, perfregion_error *error) {
    const struct report_format **format = field;
    *format = report_format_named(text);
    return *format || FAIL(error, "'%.80s' is not a format", text);
}

static bool take_grouping(void *field, const char *text, perfregion_error *error) {
    (void)error;
    enum grouping *by = field;
    *by = strcmp(text, "thread") == 0    ? BY_THREAD
          : strcmp(text, "process") == 0 ? BY_PROCESS
                                         : BY_NOTHING;
    return *by != BY_NOTHING;
}

static const struct value_type format_value = {"FORMAT", .take = take_format,
                                               .choice = format_choice};
static const struct value_type grouping_value = {"thread|process", "'thread' or 'process'",
                                                 take_grouping, .words = "thread,process"};

#define FIELD(name) offsetof(struct report_options, name)

static const struct option_row option_rows[] = {
    {"format", 'f', &format_value, FIELD(format), .help = "what to write (default: table)",
     .shortest = 1},
    {"by", 0, &grouping_value, FIELD(by),
     .help = "a table, or rows of CSV, for each thread or process"},
    {"region", 0, &globs_value, FIELD(region_globs),
     .help = "only regions whose names match, such as 'parse*,db::*'"},
    {"metrics", 'M', &metrics_value, FIELD(metrics), .help = "more columns: " METRICS_HELP},
    {"output", 'o', &file_value, FIELD(output), .help = "write there, not to stdout",
     .shortest = 1},
    {0},
};

static bool parse_options(struct report_options *options, int argc, char **argv) {
    *options = (struct report_options){.format = report_formats};
    char **operands = options_parse(&report_command, options, argc, argv);
    if (!operands)
        return false;
    if (operands[0] && operands[1])
        return usage_error(&report_command, "it takes one directory, but '%s' is a second",
                           operands[1]);
    options->directory = operands[0] ? operands[0] : "perfregion.data";
    if (options->output && strcmp(options->output, "-") == 0)
        options->output = NULL;
    if (options->by != BY_NOTHING && !options->format->groups)
        return usage_error(&report_command, "-f %s does not take --by", options->format->name);
    if (options->format->binary && !options->output && isatty(STDOUT_FILENO))
        return usage_error(&report_command, "-f %s is not text; name a file with -o",
                           options->format->name);
    return true;
}

/* Static for the signal handler's sake. */
static struct output output;

static void remove_temporary_and_die(int signal_number) {
    if (output.temporary[0])
        unlink(output.temporary);
    raise(signal_number);
}

static void guard_output(void) {
    static const int endings[] = {SIGHUP, SIGINT, SIGTERM};
    struct sigaction action = {.sa_handler = remove_temporary_and_die, .sa_flags = SA_RESETHAND};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct sigaction inherited;
        if (sigaction(endings[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(endings[i], &action, NULL);
    }
    signal(SIGXFSZ, SIG_IGN);
}

static void warn_of_gaps(const struct report_format *format, const struct overview *overview) {
    if (!format->shows_notes)
        print_warnings(overview, NULL);
    if (overview->whole.regions.count && (format->needs & ~overview->profile->flags))
        warn_always("this profile has no %s; record it with 'perfregion run %s'",
                    format->needs == PROCESS_TRACED ? "trace" : "samples",
                    format->needs == PROCESS_TRACED ? "--trace" : "--sample");
}

static bool write_report(const struct report_options *options, struct profile *profile,
                         const struct overview *overview, perfregion_error *error) {
    guard_output();
    if (!output_open(&output, options->output ? options->output : "/dev/stdout", error))
        return false;
    if (isatty(fileno(output.file))) /* the two would mix */
        profile->progress = NULL;
    struct report_request request = {profile, overview, options->by, output.file, error};
    bool complete = options->format->write(&request);
    progress_end(profile->progress);
    if (!output_close(&output, complete, error))
        return false;
    warn_of_gaps(options->format, overview);
    return true;
}

static int report(const struct report_options *options) {
    struct progress progress;
    struct overview overview;
    struct profile *profile = open_profile(options->directory, options->region_globs,
                                           options->metrics, &progress, &overview);
    if (!profile)
        return EXIT_ERROR;
    perfregion_error error;
    int status = write_report(options, profile, &overview, &error) ? 0 : print_error(&error);
    close_profile(profile, &overview);
    return status;
}

static int report_main(int argc, char **argv) {
    struct report_options options;
    return parse_options(&options, argc, argv) ? report(&options) : EXIT_ERROR;
}

const struct command report_command = {
    "report",
    report_main,
    .summary = "show a saved profile as a table, trace, flame graph, page...",
    .usage = "[OPTIONS] [DIR]",
    .description =
        "Shows the profile that 'perfregion run' saved in DIR (default: perfregion.data).",
    .examples = "  perfregion report --by thread\n"
                "  perfregion report -f html -o profile.html",
    .tables = {{.rows = option_rows}},
    .operands = OFFER_DIRECTORIES,
};
