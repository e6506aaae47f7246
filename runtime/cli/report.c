#include "base/warn.h"
#include "cli/commands.h"
#include "cli/reporting.h"
#include "report/util/output.h"
#include "report/write/formats.h"

#include <getopt.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

struct report_options {
    const struct report_format *format;
    enum grouping by;
    const char *region_globs, *output, *directory;
    bool help;
};

static void print_help(void) {
    fputs("Usage: perfregion report [-f FORMAT] [--by thread|process] [--region GLOBS]\n"
          "                         [-o FILE] [DIR]\n\n"
          "Shows the profile that 'perfregion run' saved in DIR (default: perfregion.data).\n\n"
          "Options:\n"
          "  -f, --format FORMAT  one of those below (default: table)\n"
          "  --by thread|process  a table, or rows of CSV, for each thread or process\n"
          "  --region GLOBS       only regions whose names match, such as 'parse*,db::*'\n"
          "  -o, --output FILE    write there, not to stdout\n\n"
          "Formats:\n",
          stdout);
    for (const struct report_format *format = report_formats; format->name; format++)
        printf("  %-12s%s\n", format->name, format->summary);
    fputs("\nExamples:\n"
          "  perfregion report --by thread\n"
          "  perfregion report -f html -o profile.html\n",
          stdout);
}

static bool take_option(struct report_options *options, int option, char **argv) {
    switch (option) {
    case 'f':
        options->format = report_format_named(optarg);
        return options->format || usage_error("report", "'%s' is not a format", optarg);
    case 'b':
        options->by = strcmp(optarg, "thread") == 0    ? BY_THREAD
                      : strcmp(optarg, "process") == 0 ? BY_PROCESS
                                                       : BY_NOTHING;
        return options->by != BY_NOTHING ||
               usage_error("report", "--by takes 'thread' or 'process', not '%s'", optarg);
    case 'r':
        options->region_globs = optarg;
        return true;
    case 'o':
        options->output = strcmp(optarg, "-") == 0 ? NULL : optarg;
        return true;
    case 'h':
        options->help = true;
        return true;
    default:
        return option_error("report", option, argv);
    }
}

static bool parse_options(struct report_options *options, int argc, char **argv) {
    static const struct option known[] = {
        {"format", required_argument, NULL, 'f'}, {"by", required_argument, NULL, 'b'},
        {"region", required_argument, NULL, 'r'}, {"output", required_argument, NULL, 'o'},
        {"help", no_argument, NULL, 'h'},         {0}};
    *options = (struct report_options){.format = report_formats, .directory = "perfregion.data"};
    for (int option; (option = getopt_long(argc, argv, ":f:o:h", known, NULL)) != -1;)
        if (!take_option(options, option, argv))
            return false;
    if (argc - optind > 1)
        return usage_error("report", "it takes one directory, but '%s' is a second",
                           argv[optind + 1]);
    if (optind < argc)
        options->directory = argv[optind];
    if (options->by != BY_NOTHING && !options->format->groups)
        return usage_error("report", "-f %s does not take --by", options->format->name);
    if (options->format->binary && !options->output && isatty(STDOUT_FILENO))
        return usage_error("report", "-f %s is not text; name a file with -o",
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
    struct profile *profile =
        open_profile(options->directory, options->region_globs, &progress, &overview);
    if (!profile)
        return EXIT_ERROR;
    perfregion_error error;
    int status = write_report(options, profile, &overview, &error) ? 0 : print_error(&error);
    close_profile(profile, &overview);
    return status;
}

int report_command(int argc, char **argv) {
    struct report_options options;
    if (!parse_options(&options, argc, argv))
        return EXIT_ERROR;
    if (options.help) {
        print_help();
        return 0;
    }
    return report(&options);
}
