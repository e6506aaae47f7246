#include "gate/launcher/perf_options.h"

#include "base/warn.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char common_help[] =
    "\n"
    "Options:\n"
    "  --only GLOBS   measure only regions whose names match these comma-separated patterns\n"
    "  --skip GLOBS   leave out regions whose names match\n"
    "  --handshake    switch perf by its enable/ack/disable protocol, not by the faster ioctl\n"
    "  -h, --help     show this help\n"
    "All others are perf's, except --delay and --control, which perfregion sets.\n"
    "\n"
    "The exit status is PROGRAM's (128+N for signal N), or 125 if perfregion or perf fails,\n"
    "126 if PROGRAM cannot be run, and 127 if it is not found.\n";

static const char reserved[] = " -D --delay --control ";

/* Events that perf does not start and stop by the plain ioctl. */
static const char *const special_events[] = {"intel_pt", "intel_bts",  "cs_etm", "arm_spe",
                                             "hisi_ptt", "bpf-output", ":b",     "/b"};

enum takes { TAKES_NOTHING, TAKES_NEXT_WORD, TAKES_UNKNOWN, TAKES_RESERVED };

static bool is_listed(const char *list, const char *option, size_t length) {
    char padded[64];
    return (size_t)snprintf(padded, sizeof padded, " %.*s ", (int)length, option) < sizeof padded &&
           strstr(list, padded);
}

static enum takes look_up(struct perf_options *options, const char *name, size_t length) {
    const struct perf_tool *tool = options->tool;
    options->handshake |= is_listed(tool->needing_handshake, name, length);
    options->records_stacks |= is_listed(tool->recording_stacks, name, length);
    options->only_user_stacks |= is_listed(" --user-callchains ", name, length);
    options->prints_intervals |= is_listed(tool->printing_intervals, name, length);
    options->counts_one_task |= is_listed(" -i --no-inherit ", name, length);
    if (is_listed(reserved, name, length))
        return TAKES_RESERVED;
    if (is_listed(tool->with_value, name, length))
        return TAKES_NEXT_WORD;
    return is_listed(tool->without_value, name, length) ? TAKES_NOTHING : TAKES_UNKNOWN;
}

static enum takes classify_long(struct perf_options *options, const char *word) {
    size_t length = strcspn(word, "=");
    enum takes takes = look_up(options, word, length);
    bool is_complete = word[length] || strncmp(word, "--no-", strlen("--no-")) == 0;
    return takes != TAKES_RESERVED && is_complete ? TAKES_NOTHING : takes;
}

/* In a cluster such as -age, the first letter with a value takes the rest of the word. */
static enum takes classify_short(struct perf_options *options, const char *word) {
    for (const char *letter = word + 1; *letter; letter++) {
        const char name[] = {'-', *letter};
        enum takes takes = look_up(options, name, sizeof name);
        if (is_listed(options->tool->with_attached_value, name, sizeof name) ||
            (takes == TAKES_NEXT_WORD && letter[1]))
            return TAKES_NOTHING;
        if (takes != TAKES_NOTHING)
            return takes;
    }
    return TAKES_NOTHING;
}

/* A modifier such as :b counts only at the end of an event. */
static bool names_special_event(const char *word) {
    for (size_t i = 0; i < sizeof special_events / sizeof *special_events; i++) {
        size_t length = strlen(special_events[i]);
        for (const char *at = word; (at = strstr(at, special_events[i])); at += length)
            if (strchr(",/}_:", at[length]))
                return true;
    }
    return false;
}

static bool extend_list(char **list, const char *option, const char *more) {
    if (!more || !*more) {
        warn_always("%s needs a list of patterns, as in %s 'parse*,solve'", option, option);
        return false;
    }
    char *longer;
    if (asprintf(&longer, "%s%s%s", *list ? *list : "", *list ? "," : "", more) < 0)
        return false;
    free(*list);
    *list = longer;
    return true;
}

/* How many words of ours start here: 0 if none, -1 on an error. */
static int take_own_option(struct perf_options *options, char **words) {
    const char *word = words[0];
    if (strcmp(word, "--handshake") == 0)
        return options->handshake = true;
    size_t length = strcspn(word, "=");
    if (!is_listed(" --only --skip ", word, length))
        return 0;
    bool is_only = word[2] == 'o';
    if (!extend_list(is_only ? &options->only : &options->skip, is_only ? "--only" : "--skip",
                     word[length] ? word + length + 1 : words[1]))
        return -1;
    return word[length] ? 1 : 2;
}

static bool has_separator(char **words) {
    while (*words && strcmp(*words, "--") != 0)
        words++;
    return *words;
}

/* How many words of perf's start here, or -1 on an error. */
static int measure_perf_option(struct perf_options *options, char **words) {
    const char *word = words[0], *tool = options->tool->name;
    switch (word[1] == '-' ? classify_long(options, word) : classify_short(options, word)) {
    case TAKES_NOTHING:
        return 1;
    case TAKES_NEXT_WORD:
        if (!words[1])
            warn_always("%s needs a value; see 'perf %s -h'", word, tool);
        return words[1] ? 2 : -1;
    case TAKES_RESERVED:
        warn_always("leave out %s: perfregion sets --delay and --control itself", word);
        return -1;
    default:
        if (!words[1] || words[1][0] == '-')
            return 1;
        if (has_separator(words))
            return 2;
        warn_always("cannot tell whether '%s' is the value of %s or the program; put -- before the "
                    "program",
                    words[1], word);
        return -1;
    }
}

bool perf_options_parse(struct perf_options *options, const struct perf_tool *tool, int argc,
                        char **argv) {
    *options = (struct perf_options){.tool = tool, .for_perf = calloc(argc, sizeof(char *))};
    char **word = argv + 1, **kept = options->for_perf;
    while (kept && *word && **word == '-' && strcmp(*word, "--") != 0) {
        if (strcmp(*word, "-h") == 0 || strcmp(*word, "--help") == 0)
            return printf("%s%s\nExample:\n  %s\n", tool->help, common_help, tool->example) > 0;
        int own = take_own_option(options, word);
        int perfs = own ? 0 : measure_perf_option(options, word);
        if (own < 0 || perfs < 0)
            return false;
        for (word += own; perfs--; *kept++ = *word++)
            options->handshake |= names_special_event(*word);
    }
    word += *word && strcmp(*word, "--") == 0;
    if (!kept)
        warn_always("%s", errno_text(ENOMEM));
    else if (!*word)
        warn_always("%s needs a program, as in 'perfregion %s ./app'; to attach to a running one, "
                    "start that with PERFREGION_CONTROL=fifo:CTL,ACK and run perf by hand",
                    tool->name, tool->name);
    else
        options->program = word;
    return options->program;
}

void perf_options_free(struct perf_options *options) {
    free(options->only);
    free(options->skip);
    free(options->for_perf);
}
