#include "base/comma_list.h"

#include "base/slab.h"

#include <errno.h>
#include <string.h>

bool comma_list_append(const char **list, const char *more) {
    static struct slab memory;
    if (!more || !more[strspn(more, ", \t")]) {
        errno = EINVAL;
        return false;
    }
    size_t kept = *list ? strlen(*list) + 1 : 0;
    char *longer = slab_take(&memory, kept + strlen(more) + 1);
    if (!longer)
        return false;
    if (kept)
        *stpcpy(longer, *list) = ',';
    memcpy(longer + kept, more, strlen(more) + 1);
    *list = longer;
    return true;
}
