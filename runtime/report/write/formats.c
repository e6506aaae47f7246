#include "report/write/formats.h"

#include <string.h>

const struct report_format report_formats[] = {
    {"json", "everything, for scripts", write_json, .groups = true},
    {0},
};

const struct report_format *report_format_named(const char *name) {
    for (const struct report_format *format = report_formats; format->name; format++)
        if (strcmp(format->name, name) == 0)
            return format;
    return NULL;
}
