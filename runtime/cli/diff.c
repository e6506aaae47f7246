#include "cli/commands.h"
#include "cli/reporting.h"
#include "report/diff/writers.h"
#include "report/util/failure.h"
#include "report/util/output.h"

#include <getopt.h>
#include <math.h>
#include <string.h>

enum { MAX_LIMITS = FIRST_EVENT_METRIC + PROFILE_MAX_EVENTS };

static const struct format {
    const char *name;
    comparison_writer *write;
    bool shows_notes; /* else the warnings go to stderr */
} formats[] = {{"table", write_comparison_table, true},
               {"json", write_comparison_json, false},
               {"markdown", write_comparison_markdown, true}};

struct diff_options {
    const struct format *format;
    struct limit limits[MAX_LIMITS];
    size_t limit_count;
    const char *directories[SIDES];
    bool help;
};

static void print_help(void) {
    fputs("Usage: perfregion diff [-f table|json|markdown] [--fail-above METRIC=PERCENT]...\n"
          "                       BASE_DIR NEW_DIR\n\n"
          "Compares two profiles, region by region: time and each counter per call, with a\n"
          "95% confidence interval across runs. Record each with 'perfregion run -r N'.\n\n"
          "Options:\n"
          "  -f, --format FORMAT          table (default), json, or markdown\n"
          "  --fail-above METRIC=PERCENT  exit with 1 if, in any region, METRIC surely rose\n"
          "                               by more than PERCENT. METRIC is time or an event.\n\n"
          "Example:\n"
          "  perfregion run -r 10 -o base ./app-before\n"
          "  perfregion run -r 10 -o new ./app\n"
          "  perfregion diff --fail-above time=5 --fail-above page-faults=0 base new\n",
          stdout);
}

static bool take_format(struct diff_options *options, const char *name) {
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        options->format = &formats[i];
        if (strcmp(formats[i].name, name) == 0)
            return true;
    }
    return usage_error("diff", "'%s' is not a format", name);
}

/* The last `=` divides it: an event's name can have others. */
static bool take_limit(struct diff_options *options, char *text) {
    char *equals = strrchr(text, '='), *end = NULL;
    double percent = equals ? strtod(equals + 1, &end) : NAN;
    if (!equals || equals == text || end == equals + 1 || (*end && strcmp(end, "%") != 0) ||
        !isfinite(percent) || percent < 0)
        return usage_error("diff", "--fail-above takes METRIC=PERCENT, such as time=5, not '%s'",
                           text);
    if (options->limit_count == MAX_LIMITS)
        return usage_error("diff", "--fail-above can be given at most %d times", MAX_LIMITS);
    *equals = '\0';
    options->limits[options->limit_count++] = (struct limit){text, percent};
    return true;
}

static bool parse_options(struct diff_options *options, int argc, char **argv) {
    static const struct option known[] = {{"format", required_argument, NULL, 'f'},
                                          {"fail-above", required_argument, NULL, 'a'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    *options = (struct diff_options){.format = formats};
    for (int option; (option = getopt_long(argc, argv, ":f:h", known, NULL)) != -1;) {
        options->help = option == 'h';
        if (options->help)
            return true;
        if (!(option == 'f'   ? take_format(options, optarg)
              : option == 'a' ? take_limit(options, optarg)
                              : option_error("diff", option, argv)))
            return false;
    }
    if (argc - optind != SIDES)
        return usage_error("diff", "it takes two directories, BASE_DIR and NEW_DIR");
    options->directories[BASE] = argv[optind];
    options->directories[NEW] = argv[optind + 1];
    return true;
}

static bool print(const struct diff_options *options, const struct comparison *comparison,
                  perfregion_error *error) {
    struct output output;
    if (!output_open(&output, "/dev/stdout", error))
        return false;
    bool complete = options->format->write(output.file, comparison) ||
                    fail_for_memory(error, comparison->pool.budget);
    if (!output_close(&output, complete, error))
        return false;
    for (enum side side = BASE; side < SIDES && !options->format->shows_notes; side++)
        print_warnings(&comparison->sides[side], options->directories[side]);
    return comparison->failures || !comparison->undecided ||
           FAIL(error, "a figure is above its --fail-above limit, but a single run cannot tell "
                       "noise from change; record each side with 'perfregion run -r 10'");
}

static int compare(const struct diff_options *options, const struct overview sides[SIDES]) {
    perfregion_error error;
    struct comparison comparison;
    bool done =
        comparison_build(&comparison, sides, options->limits, options->limit_count, &error) &&
        print(options, &comparison, &error);
    comparison_clear(&comparison);
    return !done ? print_error(&error) : comparison.failures ? EXIT_REGRESSION : 0;
}

int diff_command(int argc, char **argv) {
    struct diff_options options;
    if (!parse_options(&options, argc, argv))
        return EXIT_ERROR;
    if (options.help) {
        print_help();
        return 0;
    }
    struct progress progress;
    struct overview sides[SIDES];
    struct profile *base = open_profile(options.directories[BASE], NULL, &progress, &sides[BASE]);
    struct profile *changed =
        base ? open_profile(options.directories[NEW], NULL, &progress, &sides[NEW]) : NULL;
    int status = changed ? compare(&options, sides) : EXIT_ERROR;
    close_profile(changed, &sides[NEW]);
    close_profile(base, &sides[BASE]);
    return status;
}
