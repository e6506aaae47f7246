#include "report/util/text.h"

#include "report/util/array.h"

#include <string.h>

enum { REPLACEMENT = 0xfffd, SPELLING_SIZE = 16 };

struct range {
    uint32_t first, last;
};

/* With those that reorder or break a line, and those that XML forbids. */
static const struct range controls[] = {
    {0, 0x1f}, {0x7f, 0x9f}, {0x2028, 0x202e}, {0x2066, 0x2069}, {0xfffe, 0xffff}};

/* wcwidth knows more, but only in a UTF-8 locale. */
static const struct range zero_width[] = {{0x300, 0x36f},   {0x1ab0, 0x1aff}, {0x1dc0, 0x1dff},
                                          {0x200b, 0x200f}, {0x20d0, 0x20ff}, {0x3099, 0x309a},
                                          {0xfe00, 0xfe0f}, {0xfe20, 0xfe2f}, {0xfeff, 0xfeff}};
static const struct range double_width[] = {
    {0x1100, 0x115f},   {0x2e80, 0xa4cf},   {0xac00, 0xd7a3},  {0xf900, 0xfaff},
    {0xfe30, 0xfe6f},   {0xff00, 0xff60},   {0xffe0, 0xffe6},  {0x1f300, 0x1f64f},
    {0x1f680, 0x1f6ff}, {0x1f900, 0x1faff}, {0x20000, 0x3fffd}};

static bool is_among(uint32_t character, const struct range *ranges, size_t count) {
    for (size_t i = 0; i < count && ranges[i].first <= character; i++)
        if (character <= ranges[i].last)
            return true;
    return false;
}

uint32_t text_next(const char **text) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*text)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return REPLACEMENT;
    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t character = bytes[0] & (0x7fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return REPLACEMENT;
        character = character << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = character >= 0xd800 && character <= 0xdfff;
    if (character < smallest[length] || character > 0x10ffff || surrogate)
        return REPLACEMENT;
    *text += length - 1;
    return character;
}

static const char *spell_control(char *spelling, uint32_t character, enum text_style style) {
    if (character == '\n' || character == '\r' || character == '\t')
        return character == '\n' ? "\\n" : character == '\r' ? "\\r" : "\\t";
    bool as_byte = character < 0x80 && style != TEXT_JSON;
    snprintf(spelling, SPELLING_SIZE, as_byte ? "\\x%02x" : "\\u%04x", character);
    return spelling;
}

static const char *spell_punctuation(char *spelling, char character, enum text_style style) {
    if (style == TEXT_JSON && character == '<')
        return "\\u003c";
    if (style == TEXT_CSV && character == '"')
        return "\"\"";
    if (style == TEXT_FOLDED && character == ';')
        return ":";
    if ((style == TEXT_JSON && strchr("\"\\", character)) ||
        (style == TEXT_MARKDOWN && strchr("\\`*_[]<>|~&#$@!", character)))
        snprintf(spelling, SPELLING_SIZE, "\\%c", character);
    else if (style == TEXT_XML && strchr("<>&\"'", character))
        snprintf(spelling, SPELLING_SIZE, "&#%d;", character);
    else
        return NULL;
    return spelling;
}

/* Steps over one character. Returns what stands for it, and the size of that. */
static const char *spell_next(const char **text, enum text_style style,
                              char spelling[SPELLING_SIZE], size_t *size) {
    const char *start = *text, *spelled = NULL;
    uint32_t character = text_next(text);
    if (character == REPLACEMENT)
        spelled = "\xef\xbf\xbd";
    else if (style != TEXT_UTF8 && is_among(character, controls, COUNT_OF(controls)))
        spelled = spell_control(spelling, character, style);
    else if (character < 0x80)
        spelled = spell_punctuation(spelling, (char)character, style);
    *size = spelled ? strlen(spelled) : (size_t)(*text - start);
    return spelled ? spelled : start;
}

void text_write(FILE *out, const char *text, enum text_style style) {
    char spelling[SPELLING_SIZE];
    const char *unwritten = text;
    while (*text) {
        size_t size;
        const char *start = text, *spelled = spell_next(&text, style, spelling, &size);
        if (spelled != start) {
            fwrite(unwritten, 1, (size_t)(start - unwritten), out);
            fwrite(spelled, 1, size, out);
            unwritten = text;
        }
    }
    fputs(unwritten, out);
}

char *text_escape(struct pool *pool, const char *text, enum text_style style) {
    char spelling[SPELLING_SIZE];
    size_t size, total = 0;
    for (const char *at = text; *at; total += size)
        spell_next(&at, style, spelling, &size);
    char *escaped = pool_alloc(pool, total + 1);
    for (char *end = escaped; escaped && *text; end += size) {
        const char *spelled = spell_next(&text, style, spelling, &size);
        memcpy(end, spelled, size);
    }
    return escaped;
}

static size_t character_width(uint32_t character) {
    if (is_among(character, zero_width, COUNT_OF(zero_width)))
        return 0;
    return is_among(character, double_width, COUNT_OF(double_width)) ? 2 : 1;
}

size_t text_width(const char *text) {
    size_t width = 0;
    while (*text)
        width += character_width(text_next(&text));
    return width;
}

size_t text_fit(const char *text, size_t columns) {
    const char *end = text;
    for (const char *next = text; *next; end = next) {
        size_t width = character_width(text_next(&next));
        if (width > columns)
            break;
        columns -= width;
    }
    return (size_t)(end - text);
}
