/* Text for people: what the terminal can show, colour, and wrapped paragraphs. */
#ifndef PERFREGION_REPORT_UTIL_TERMINAL_H
#define PERFREGION_REPORT_UTIL_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>

struct terminal {
    FILE *out;
    size_t width; /* SIZE_MAX where nothing need be cut or wrapped */
    bool colour, unicode;
};

enum ink { INK_PLAIN, INK_BOLD, INK_DIM, INK_RED, INK_GREEN, INK_YELLOW, INK_CYAN };

/* Asks the stream and the environment: COLUMNS, NO_COLOR, TERM, and the locale's name. */
struct terminal terminal_of(FILE *out);

/* `text` must be visible text (see text.h). */
void terminal_write(const struct terminal *terminal, enum ink ink, const char *text, size_t length);

/* A line that starts with `lead` in `ink`. If it wraps, the rest hangs below `text`. */
void terminal_paragraph(const struct terminal *terminal, enum ink ink, const char *lead,
                        const char *text);

#endif
