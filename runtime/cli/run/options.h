/* The command line of `perfregion run`. */
#ifndef PERFREGION_CLI_RUN_OPTIONS_H
#define PERFREGION_CLI_RUN_OPTIONS_H

#include "base/settings.h"

struct run_options {
    struct settings settings;
    int runs;
    char **program; /* NULL if only the help was asked for */
};

/* Says why and returns false if the command line is wrong. */
bool run_options_parse(struct run_options *options, int argc, char **argv);

#endif
