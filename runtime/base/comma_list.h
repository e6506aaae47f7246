/* The value of an option that takes a comma-separated list, and can be given several times. */
#ifndef PERFREGION_BASE_COMMA_LIST_H
#define PERFREGION_BASE_COMMA_LIST_H

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* `*list` is NULL or from malloc. Fails with EINVAL if `more` is NULL or has no item. */
static inline bool comma_list_append(char **list, const char *more) {
    if (!more || !more[strspn(more, ", \t")]) {
        errno = EINVAL;
        return false;
    }
    char *longer;
    if (asprintf(&longer, "%s%s%s", *list ? *list : "", *list ? "," : "", more) < 0)
        return false;
    free(*list);
    *list = longer;
    return true;
}

#endif
