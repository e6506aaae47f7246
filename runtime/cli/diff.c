#include "cli/commands.h"
#include "cli/options/parse.h"
#include "cli/options/values.h"
#include "cli/reporting.h"
#include "report/diff/writers.h"
#include "report/util/failure.h"
#include "report/util/output.h"

#include <string.h>

enum { MAX_LIMITS = FIRST_EVENT_METRIC + PROFILE_MAX_EVENTS };

static const struct diff_format {
    struct choice choice;
    comparison_writer *write;
    bool shows_notes; /* else the warnings go to stderr */
} formats[] = {
    {{"table", "for the terminal"}, write_comparison_table, true},
    {{"json", "everything, for scripts"}, write_comparison_json, false},
    {{"markdown", "for a pull request or a CI summary"}, write_comparison_markdown, true},
    {{NULL, NULL}, NULL, false}};

struct limits {
    struct limit items[MAX_LIMITS];
    size_t count;
};

struct diff_options {
    const struct diff_format *format;
    struct limits limits;
    const char *directories[SIDES];
};

static struct choice format_choice(size_t index) {
    return formats[index].choice;
}

static bool take_format(void *field, const char *text, perfregion_error *error) {
    const struct diff_format **format = field;
    for (*format = formats; (*format)->write; ++*format)
        if (strcmp((*format)->choice.name, text) == 0)
            return true;
    return FAIL(error, "'%.80s' is not a format", text);
}

/* The last `=` divides it: an event's name can have others. */
static bool take_limit(void *field, const char *text, perfregion_error *error) {
    struct limits *limits = field;
    if (limits->count == MAX_LIMITS)
        return FAIL(error, "--fail-above can be given at most %d times", MAX_LIMITS);
    struct limit *limit = &limits->items[limits->count++];
    char *equals = strrchr(text, '=');
    if (!equals || equals == text || !percent_value.take(&limit->percent, equals + 1, error))
        return false;
    *equals = '\0';
    limit->metric = text;
    return true;
}

static const struct value_type format_value = {"FORMAT", .take = take_format,
                                               .choice = format_choice};
static const struct value_type limit_value = {"METRIC=PERCENT", "METRIC=PERCENT, such as time=5",
                                              .take = take_limit};

#define FIELD(name) offsetof(struct diff_options, name)

static const struct option_row option_rows[] = {
    {"format", 'f', &format_value, FIELD(format), .help = "what to write (default: table)"},
    {"fail-above", 0, &limit_value, FIELD(limits),
     .help = "exit with 1 if, in any region, METRIC surely rose by more than PERCENT. METRIC is "
             "time or an event",
     .shortest = 2},
    {0},
};

static bool parse_options(struct diff_options *options, int argc, char **argv) {
    *options = (struct diff_options){.format = formats};
    char **operands = options_parse(&diff_command, options, argc, argv);
    if (!operands)
        return false;
    if (argv + argc - operands != SIDES)
        return usage_error(&diff_command, "it takes two directories, BASE_DIR and NEW_DIR");
    options->directories[BASE] = operands[BASE];
    options->directories[NEW] = operands[NEW];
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
    bool done = comparison_build(&comparison, sides, options->limits.items, options->limits.count,
                                 &error) &&
                print(options, &comparison, &error);
    comparison_clear(&comparison);
    return !done ? print_error(&error) : comparison.failures ? EXIT_REGRESSION : 0;
}

static int diff_main(int argc, char **argv) {
    struct diff_options options;
    if (!parse_options(&options, argc, argv))
        return EXIT_ERROR;
    struct progress progress;
    struct overview sides[SIDES];
    struct profile *base =
        open_profile(options.directories[BASE], NULL, NULL, &progress, &sides[BASE]);
    struct profile *changed =
        base ? open_profile(options.directories[NEW], NULL, NULL, &progress, &sides[NEW]) : NULL;
    int status = changed ? compare(&options, sides) : EXIT_ERROR;
    close_profile(changed, &sides[NEW]);
    close_profile(base, &sides[BASE]);
    return status;
}

const struct command diff_command = {
    "diff",
    diff_main,
    .summary = "compare two saved profiles, region by region",
    .usage = "[OPTIONS] BASE_DIR NEW_DIR",
    .description = "Compares two profiles, region by region: time and each counter per call, with "
                   "a 95% confidence interval across runs. Record each with 'perfregion run -r N'.",
    .examples = "  perfregion run -r 10 -o base ./app-before\n"
                "  perfregion run -r 10 -o new ./app\n"
                "  perfregion diff --fail-above time=5 --fail-above page-faults=0 base new",
    .tables = {{.rows = option_rows}},
    .operands = OFFER_DIRECTORIES,
};
