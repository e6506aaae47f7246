#include "report/model/note_writer.h"

#include <stdarg.h>
#include <stdio.h>

void note_add(struct note_writer *writer, enum severity severity, const char *kind,
              const char *format, ...) {
    char text[NOTE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    struct pool *pool = &writer->whole->pool;
    struct report_note note = {kind, severity == WARNING, severity == CAUTION,
                               pool_string(pool, text)};
    ARRAY_PUSH(pool, *writer->notes, note);
}
