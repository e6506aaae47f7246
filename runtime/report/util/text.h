/* Users' names, made safe for each kind of output. In all of them, a byte that is not part of valid
 * UTF-8 becomes U+FFFD. Nothing here depends on the locale. */
#ifndef PERFREGION_REPORT_UTIL_TEXT_H
#define PERFREGION_REPORT_UTIL_TEXT_H

#include "report/util/pool.h"

#include <stdint.h>
#include <stdio.h>

enum text_style {
    TEXT_UTF8,    /* only repaired */
    TEXT_VISIBLE, /* control characters spelled out, as \n or \x1b: one line, safe on a terminal */
    TEXT_JSON,    /* for a JSON string, without its quotes; safe inside <script> too */
    TEXT_XML,     /* visible, for XML and HTML text or attributes */
    TEXT_CSV,     /* visible, for a quoted field, without its quotes */
    TEXT_FOLDED,  /* visible, with `:` in place of the `;` that separates frames */
    TEXT_MARKDOWN /* visible, with punctuation that has a meaning escaped */
};

void text_write(FILE *out, const char *text, enum text_style style);
char *text_escape(struct pool *pool, const char *text, enum text_style style);

/* Returns the character at *text, which must not be the final NUL, and steps over it. */
uint32_t text_next(const char **text);

/* The terminal columns that visible text takes. */
size_t text_width(const char *text);

/* How many bytes of its start fit in so many columns. */
size_t text_fit(const char *text, size_t columns);

#endif
