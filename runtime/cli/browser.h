/* Showing a file in the user's browser. */
#ifndef PERFREGION_CLI_BROWSER_H
#define PERFREGION_CLI_BROWSER_H

#include "perfregion/perfregion.h"

#include <limits.h>
#include <stdbool.h>

/* Makes an empty, private file among the temporary ones. It stays, since a browser reads it late.
 */
bool browser_make_file(char path[PATH_MAX], const char *suffix, perfregion_error *error);

bool browser_open(const char *path, perfregion_error *error);

#endif
