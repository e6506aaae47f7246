/* Cutting a long text between two UTF-8 characters. */
#ifndef PERFREGION_BASE_UTF8_H
#define PERFREGION_BASE_UTF8_H

#include <string.h>

/* Reads no further than `most` + 1 bytes, however long the text is. */
static inline size_t utf8_kept_length(const char *text, size_t most) {
    size_t length = strnlen(text, most);
    while (length > most - 4 && ((unsigned char)text[length] & 0xc0) == 0x80)
        length--;
    return length;
}

#endif
