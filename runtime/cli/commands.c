#include "cli/commands.h"

#include <string.h>

const struct command *const commands[] = {
    &run_command,
    &top_command,
    &report_command,
    &compare_command,
    &diff_command,
    &stat_command,
    &record_command,
    &suggest_command,
    &doctor_command,
    /* Hidden: */
    &exec_helper_command,
    &complete_command,
    NULL,
};

const struct command *command_named(const char *name) {
    const struct command *const *command = commands;
    while (*command && strcmp(name, (*command)->name) != 0)
        command++;
    return *command;
}
