/* `perfregion complete WORDS...` tells the scripts in shells/ what may stand for the last word.
 *
 * The first line is a kind of offer and a number. After "program", so many words come before the
 * program, with `perfregion` itself. After the other kinds, so many characters of the word stay as
 * they are. Each further line is a word to offer, a tab and its summary. */
#include "cli/commands.h"
#include "cli/options/parse.h"

#include <stdio.h>
#include <string.h>

static void begin_offer(enum offer offer, size_t number) {
    static const char *const kinds[] = {[OFFER_WORDS] = "words",
                                        [OFFER_FILES] = "files",
                                        [OFFER_DIRECTORIES] = "directories",
                                        [OFFER_PIDS] = "pids",
                                        [OFFER_PROGRAM] = "program"};
    printf("%s %zu\n", kinds[offer], number);
}

static void offer_commands(void) {
    begin_offer(OFFER_WORDS, 0);
    for (const struct command *const *command = commands; *command; command++)
        if ((*command)->summary)
            printf("%s\t%s\n", (*command)->name, (*command)->summary);
    puts("--help\tlist the commands\n--version\tshow the version");
}

static void offer_options(const struct command *command) {
    begin_offer(OFFER_WORDS, 0);
    for (struct option_cursor at = {.command = command}; option_next(&at);)
        printf("--%s\t%s\n", at.row->name, at.row->help);
    puts("--help\tshow the help");
}

/* `value` is the end of `word`. In a list of words, only the last is completed. */
static void offer_values(const struct value_type *type, const char *word, const char *value) {
    const char *comma = type->words ? strrchr(value, ',') : NULL;
    begin_offer(type->offer, (size_t)((comma ? comma + 1 : value) - word));
    for (size_t i = 0; type->choice && type->choice(i).name; i++)
        printf("%s\t%s\n", type->choice(i).name, type->choice(i).summary);
    for (const char *rest = type->words; rest && *rest; rest += *rest == ',') {
        int length = (int)strcspn(rest, ",");
        printf("%.*s\t\n", length, rest);
        rest += length;
    }
}

/* Where the value starts in "--name=value" or "-nvalue"; NULL in an option that stands alone. */
static const char *attached_value(const char *word) {
    const char *equals = strchr(word, '=');
    return word[1] != '-' ? (word[2] ? word + 2 : NULL) : equals ? equals + 1 : NULL;
}

static void offer_operand(const struct command *command, int index) {
    begin_offer(command->operands, command->operands == OFFER_PROGRAM ? (size_t)index : 0);
}

/* `words` are numbered as in the shell, where `perfregion` is word 0. */
static void offer_for_command(const struct command *command, char **words, int last) {
    for (int i = 2; i <= last; i++) {
        const char *word = words[i];
        const struct option_row *row = option_spelled(command, word);
        if (i == last && *word == '-') {
            if (row && row->type && attached_value(word))
                offer_values(row->type, word, attached_value(word));
            else
                offer_options(command);
            return;
        }
        if (strcmp(word, "--") == 0 || (*word != '-' && command->operands == OFFER_PROGRAM)) {
            offer_operand(command, i + (*word == '-'));
            return;
        }
        bool takes_next = row ? option_needs_value(row) && !attached_value(word)
                              : *word == '-' && command->foreign_needs_value &&
                                    command->foreign_needs_value(word);
        if (takes_next && ++i == last) {
            if (row)
                offer_values(row->type, words[i], words[i]);
            else
                begin_offer(OFFER_FILES, 0);
            return;
        }
    }
    offer_operand(command, last);
}

static int complete(int argc, char **argv) {
    const struct command *command = argc > 2 ? command_named(argv[1]) : NULL;
    if (command && command->summary)
        offer_for_command(command, argv, argc - 1);
    else
        offer_commands();
    return 0;
}

const struct command complete_command = {"complete", .main = complete};
