#include "report/write/flamegraph_label.h"

#include "report/util/text.h"

#include <string.h>

enum { NARROWEST_LABEL = 5 };

static bool ends_with(const char *start, const char *end, const char *suffix) {
    size_t length = strlen(suffix);
    return (size_t)(end - start) >= length && memcmp(end - length, suffix, length) == 0;
}

static void drop_template_arguments(char *name) {
    char *end = name;
    size_t depth = 0;
    for (const char *at = name; *at; at++) {
        bool is_operator = ends_with(name, end, "operator") || ends_with(name, end, "operator<");
        if (*at == '<' && (depth || !is_operator))
            depth++;
        else if (*at == '>' && depth)
            depth--;
        else if (!depth)
            *end++ = *at;
    }
    *end = '\0';
}

const char *flamegraph_label(struct pool *pool, const char *name, size_t columns) {
    if (columns < NARROWEST_LABEL)
        return "";
    char *label = text_escape(pool, name, TEXT_VISIBLE);
    if (!label || text_width(label) <= columns)
        return label;
    drop_template_arguments(label);
    for (char *scope_end; text_width(label) > columns && (scope_end = strstr(label, "::"));)
        label = scope_end + 2;
    if (text_width(label) <= columns)
        return label;
    return pool_printf(pool, "%.*s…", (int)text_fit(label, columns - 1), label);
}
