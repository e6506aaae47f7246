#include "cli/options/parse.h"

#include "base/spelling.h"
#include "base/warn.h"
#include "cli/options/help.h"
#include "report/util/text.h"

#include <assert.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SPELLINGS = 128, LONGEST_NAME = 32, FIRST_LONG = 256 };

/* A command's options in getopt_long's terms. It returns FIRST_LONG plus an index of `options`. */
struct grammar {
    struct option_cursor options[MAX_SPELLINGS];
    struct option spellings[MAX_SPELLINGS];
    char names[MAX_SPELLINGS][LONGEST_NAME], letters[3 * MAX_SPELLINGS];
    size_t option_count, spelling_count;
};

bool usage_error(const struct command *command, const char *format, ...) {
    char problem[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    fprintf(stderr, "perfregion %s: ", command->name);
    text_write(stderr, problem, TEXT_VISIBLE);
    fprintf(stderr, "; see 'perfregion %s --help'\n", command->name);
    return false;
}

const struct option_row *option_spelled(const struct command *command, const char *word) {
    size_t length = strcspn(word, "=");
    for (struct option_cursor at = {.command = command}; word[0] == '-' && option_next(&at);)
        if (word[1] == '-' ? length == 2 + strlen(at.row->name) &&
                                 strncmp(word + 2, at.row->name, length - 2) == 0
                           : word[1] && word[1] == at.row->letter)
            return at.row;
    return NULL;
}

static void add_spelling(struct grammar *grammar, const char *name, size_t length, int argument,
                         int result) {
    assert(grammar->spelling_count + 1 < MAX_SPELLINGS && length < LONGEST_NAME);
    char *copy = memcpy(grammar->names[grammar->spelling_count], name, length);
    grammar->spellings[grammar->spelling_count++] = (struct option){copy, argument, NULL, result};
}

static void build_grammar(struct grammar *grammar, const struct command *command) {
    char *letters = stpcpy(grammar->letters, command->operands == OFFER_PROGRAM ? "+:h" : ":h");
    add_spelling(grammar, "help", strlen("help"), no_argument, 'h');
    for (struct option_cursor at = {.command = command}; option_next(&at);) {
        const struct option_row *row = at.row;
        int argument = option_needs_value(row) ? required_argument
                       : row->type             ? optional_argument
                                               : no_argument;
        size_t whole = strlen(row->name);
        for (size_t length = row->shortest ? row->shortest : whole; length <= whole; length++)
            add_spelling(grammar, row->name, length, argument,
                         FIRST_LONG + (int)grammar->option_count);
        grammar->options[grammar->option_count++] = at;
        if (row->letter)
            letters += sprintf(letters, "%c%.*s", row->letter, argument, "::");
    }
}

static const struct option_cursor *find_option(const struct grammar *grammar, int result) {
    for (size_t i = 0; i < grammar->option_count; i++)
        if (result == FIRST_LONG + (int)i || (result && result == grammar->options[i].row->letter))
            return &grammar->options[i];
    return NULL;
}

static bool refuse_unknown(const struct command *command, const char *word) {
    if (optopt)
        return usage_error(command, "-%c is not an option", optopt);
    struct spelling spelling = {.word = word + strlen("--")};
    for (struct option_cursor at = {.command = command}; option_next(&at);)
        spelling_consider(&spelling, at.row->name);
    return usage_error(command, "%s is not an option%s%s", word,
                       *spelling.nearest ? ", but there is --" : "", spelling.nearest);
}

/* `result` is getopt_long's, and `word` the last that it read. */
static bool take_option(const struct command *command, const struct grammar *grammar, int result,
                        const char *word, void *values) {
    bool refused = result == ':' || result == '?';
    int meant = refused ? optopt : result;
    const struct option_cursor *at = find_option(grammar, meant);
    if (!at)
        return refuse_unknown(command, word);
    const struct value_type *type = at->row->type;
    void *field = (char *)values + command->tables[at->table].offset + at->row->offset;
    char name[sizeof "--" + LONGEST_NAME] = {'-', at->row->letter};
    if (meant >= FIRST_LONG)
        snprintf(name, sizeof name, "--%s", at->row->name);
    if (!type)
        return refused ? usage_error(command, "%s takes no value", name) : (*(bool *)field = true);

    const char *text = refused ? NULL : optarg ? optarg : type->implied;
    const char *what = type->what ? type->what : "a value";
    if (!text || !*text)
        return usage_error(command, "%s needs %s", name, what);
    perfregion_error error;
    error_set(&error, PERFREGION_ERROR_OTHER, 0, "%s takes %s, not '%.80s'", name, what, text);
    return type->take(field, text, &error) || usage_error(command, "%s", error.message);
}

static bool is_foreign(const struct command *command, const char *word) {
    return command->take_foreign && word && *word == '-' && strcmp(word, "--") != 0 &&
           strcmp(word, "-h") != 0 && strcmp(word, "--help") != 0 && !option_spelled(command, word);
}

char **options_parse(const struct command *command, void *values, int argc, char **argv) {
    struct grammar grammar = {0};
    build_grammar(&grammar, command);
    for (;;) {
        if (is_foreign(command, argv[optind])) {
            int taken = command->take_foreign(values, argv + optind);
            if (taken < 0)
                return NULL;
            optind += taken;
            continue;
        }
        int result = getopt_long(argc, argv, grammar.letters, grammar.spellings, NULL);
        if (result == -1)
            return argv + optind;
        if (result == 'h') {
            print_command_help(command);
            exit(0);
        }
        if (!take_option(command, &grammar, result, argv[optind - 1], values))
            return NULL;
    }
}
