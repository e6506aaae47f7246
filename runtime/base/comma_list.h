/* The value of an option that takes a comma-separated list, and can be given several times. */
#ifndef PERFREGION_BASE_COMMA_LIST_H
#define PERFREGION_BASE_COMMA_LIST_H

#include <stdbool.h>

/* `*list` starts as NULL, and its text lasts as long as the process. Fails with EINVAL if `more` is
 * NULL or has no item. For one thread only. */
bool comma_list_append(const char **list, const char *more);

#endif
