#ifndef PERFREGION_CLI_OPTIONS_HELP_H
#define PERFREGION_CLI_OPTIONS_HELP_H

#include "cli/options/table.h"

/* What `perfregion COMMAND --help` prints. */
void print_command_help(const struct command *command);

#endif
