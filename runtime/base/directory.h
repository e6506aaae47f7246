/* Directories for results, which no other user may read or redirect. Safe in a signal handler. */
#ifndef PERFREGION_BASE_DIRECTORY_H
#define PERFREGION_BASE_DIRECTORY_H

#include <limits.h>
#include <stdbool.h>

/* Opens it, first making it and its parents with mode 0700 if need be. A link is followed only if
 * it is this user's or root's; another's gives ELOOP. Returns -1 with errno on failure. */
int directory_make_and_open(const char *path);

/* errno_text, but with the meaning that ELOOP has above. */
const char *directory_error_text(int cause);

/* `path` from the root, without slashes at its end. False with errno on failure. */
bool path_make_absolute(const char *path, char absolute[PATH_MAX]);

#endif
