/* What `report` and `diff` say on stderr. */
#ifndef PERFREGION_CLI_REPORTING_H
#define PERFREGION_CLI_REPORTING_H

#include "perfregion/perfregion.h"
#include "report/overview.h"

/* These two return false. `option` is what getopt_long returned, given a leading `:`. */
__attribute__((format(printf, 2, 3))) bool usage_error(const char *command, const char *format,
                                                       ...);
bool option_error(const char *command, int option, char **argv);

/* Returns EXIT_ERROR. */
int print_error(const perfregion_error *error);

/* `source` names the profile, or is NULL. */
void print_warnings(const struct overview *overview, const char *source);

#endif
