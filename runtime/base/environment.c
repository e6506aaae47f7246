#include "base/environment.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char *_Atomic replacement;

void environment_replace(const char *variables) {
    replacement = variables;
}

bool environment_is_replaced(void) {
    return replacement;
}

static const char *look_up(const char *name) {
    const char *entry = replacement;
    if (!entry)
        return secure_getenv(name);
    for (size_t length = strlen(name); *entry; entry += strlen(entry) + 1)
        if (strncmp(entry, name, length) == 0 && entry[length] == '=')
            return entry + length + 1;
    return NULL;
}

const char *environment_text(const char *name) {
    const char *value = look_up(name);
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

bool parse_decimal(const char **rest, double *number) {
    const char *text = *rest;
    double digits = 0, divisor = 1;
    bool has_digit = false, has_point = false;
    for (; text && ((*text >= '0' && *text <= '9') || (*text == '.' && !has_point)); text++) {
        if (*text == '.') {
            has_point = true;
            continue;
        }
        has_digit = true;
        digits = digits * 10 + (*text - '0');
        divisor *= has_point ? 10 : 1;
    }
    *rest = text;
    *number = digits / divisor;
    return has_digit;
}

bool parse_time(const char *text, uint64_t *ns) {
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"ns", 1},  {"us", 1e3}, {"\u00b5s", 1e3}, {"\u03bcs", 1e3}, {"ms", 1e6},
                 {"s", 1e9}, {"m", 60e9}, {"min", 60e9},    {"h", 3600e9}};
    double number;
    if (!parse_decimal(&text, &number))
        return false;
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        double value = number * units[i].ns + 0.5;
        if (strcmp(text + (*text == ' '), units[i].name) == 0 && value < 0x1p63) {
            *ns = (uint64_t)value;
            return true;
        }
    }
    return false;
}
