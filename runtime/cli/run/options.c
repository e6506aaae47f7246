#include "cli/run/options.h"

#include "base/environment.h"
#include "base/slab.h"
#include "base/warn.h"
#include "events/list.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

static const char help[] =
    "Usage: perfregion run [OPTIONS] [--] PROGRAM [ARGS]\n"
    "\n"
    "Measures each region of PROGRAM in each thread and process, saves the profile and prints\n"
    "its table to stderr. It needs no perf.\n"
    "\n"
    "Options:\n"
    "  -e, --event EVENTS   events to count, by perf's names, or 'none' for time alone (default:\n"
    "                       task-clock, page-faults, context-switches, and where the machine\n"
    "                       has them cycles, instructions, branches, branch-misses)\n"
    "      --trace          keep every call, for 'report -f trace'\n"
    "      --sample[=HZ]    sample stacks in regions, for 'report -f flamegraph' (default: 997 "
    "Hz)\n"
    "      --only GLOBS     measure only regions whose names match these comma-separated patterns\n"
    "      --skip GLOBS     leave out regions whose names match\n"
    "  -r, --repeat RUNS    run PROGRAM this many times, so that 'diff' can tell noise from "
    "change\n"
    "  -o, --output DIR     where the profile goes (default: perfregion.data); an earlier one\n"
    "                       moves to DIR.old\n"
    "  -h, --help           show this help\n"
    "\n"
    "The exit status is PROGRAM's (128+N for signal N), or 125 if perfregion itself fails,\n"
    "126 if PROGRAM cannot be run, and 127 if it is not found.\n"
    "\n"
    "Example:\n"
    "  perfregion run -e page-faults --only 'parse*' --trace ./app input.json\n";

enum { OPTION_TRACE = 256, OPTION_SAMPLE, OPTION_ONLY, OPTION_SKIP };

static const struct option long_options[] = {{"event", required_argument, NULL, 'e'},
                                             {"trace", no_argument, NULL, OPTION_TRACE},
                                             {"sample", optional_argument, NULL, OPTION_SAMPLE},
                                             {"only", required_argument, NULL, OPTION_ONLY},
                                             {"skip", required_argument, NULL, OPTION_SKIP},
                                             {"repeat", required_argument, NULL, 'r'},
                                             {"output", required_argument, NULL, 'o'},
                                             {"help", no_argument, NULL, 'h'},
                                             {0}};

/* An option that takes a list can be given several times. */
static bool extend_list(const char **list, const char *option, const char *more) {
    static struct slab memory;
    if (!*more) {
        warn_always("%s needs a list that is not empty", option);
        return false;
    }
    size_t size = (*list ? strlen(*list) : 0) + sizeof "," + strlen(more);
    char *longer = slab_take(&memory, size);
    if (!longer)
        return false;
    snprintf(longer, size, "%s%s%s", *list ? *list : "", *list ? "," : "", more);
    *list = longer;
    return true;
}

static bool take_option(struct run_options *options, int option, const char *word) {
    struct settings *settings = &options->settings;
    switch (option) {
    case 'e':
        return extend_list(&settings->events, "-e", optarg);
    case OPTION_ONLY:
        return extend_list(&settings->only, "--only", optarg);
    case OPTION_SKIP:
        return extend_list(&settings->skip, "--skip", optarg);
    case OPTION_TRACE:
        return settings->trace = true;
    case OPTION_SAMPLE:
        settings->sample_hz = DEFAULT_SAMPLE_HZ;
        if (!optarg || parse_sample_hz(optarg, &settings->sample_hz))
            return true;
        warn_always("--sample takes a rate from 2 to %d Hz, not '%s'", MAX_SAMPLE_HZ, optarg);
        return false;
    case 'r':
        if (parse_count(optarg, &options->runs) && options->runs > 0)
            return true;
        warn_always("-r takes a number of runs from 1 up, not '%s'", optarg);
        return false;
    case 'o':
        settings->output = optarg;
        if (!*optarg)
            warn_always("-o needs the name of a directory");
        return *optarg;
    case ':':
        warn_always("%s needs a value; see 'perfregion run --help'", word);
        return false;
    default:
        warn_always("run has no option '%s'; see 'perfregion run --help'", word);
        return false;
    }
}

/* What the command line leaves open, the environment may settle. */
static bool add_environment(struct settings *settings) {
    struct settings inherited;
    if (!settings_read(&inherited))
        return false;
    settings->events = settings->events ? settings->events : inherited.events;
    settings->only = settings->only ? settings->only : inherited.only;
    settings->skip = settings->skip ? settings->skip : inherited.skip;
    settings->sample_hz = settings->sample_hz ? settings->sample_hz : inherited.sample_hz;
    settings->trace |= inherited.trace;
    return true;
}

static bool check_events(const char *events) {
    perfregion_error error;
    if (!events || event_list_check(events, &error) == 0)
        return true;
    warn_always("%s", error.message);
    return false;
}

bool run_options_parse(struct run_options *options, int argc, char **argv) {
    *options = (struct run_options){.settings.output = "perfregion.data", .runs = 1};
    for (;;) {
        const char *word = argv[optind];
        int option = getopt_long(argc, argv, "+:e:r:o:h", long_options, NULL);
        if (option == -1)
            break;
        if (option == 'h')
            return fputs(help, stdout) >= 0;
        if (!take_option(options, option, word))
            return false;
    }
    int hz;
    if (optind == argc) {
        warn_always("run needs a program, as in 'perfregion run ./app'");
        return false;
    }
    if (strcmp(argv[optind - 1], "--sample") == 0 && parse_count(argv[optind], &hz)) {
        warn_always("write the rate as --sample=%d", hz);
        return false;
    }
    options->program = argv + optind;
    return add_environment(&options->settings) && check_events(options->settings.events);
}
