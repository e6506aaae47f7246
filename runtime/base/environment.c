#include "base/environment.h"

#include <limits.h>
#include <stdlib.h>

const char *environment_text(const char *name) {
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

bool parse_count(const char *text, int *count) {
    if (!text || !*text)
        return false;
    long long value = 0;
    for (; *text; text++) {
        value = value * 10 + (*text - '0');
        if (*text < '0' || *text > '9' || value > INT_MAX)
            return false;
    }
    *count = (int)value;
    return true;
}
