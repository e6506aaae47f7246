/* Any list of patterns against any name: the text up to the first newline, and the rest. */
#include "base/globs.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* With every character escaped, a name is a pattern for itself alone. */
static void check_escaped(const char *name) {
    char *pattern = calloc(2 * strlen(name) + 1, 1);
    if (!pattern)
        return;
    for (size_t i = 0; name[i]; i++) {
        pattern[2 * i] = '\\';
        pattern[2 * i + 1] = name[i];
    }
    if (*name && (!globs_match(pattern, name) || globs_match(pattern, name + 1)))
        abort();
    free(pattern);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint8_t *newline = memchr(data, '\n', size);
    size_t length = newline ? (size_t)(newline - data) : size, skipped = length + !!newline;
    char *globs = strndup((const char *)data, length);
    char *name = strndup((const char *)data + skipped, size - skipped);
    if (globs && name) {
        globs_match(globs, name);
        if (!globs_match("x , *", name))
            abort();
        check_escaped(name);
    }
    free(globs);
    free(name);
    return 0;
}
