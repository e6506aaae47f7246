#include "report/util/terminal.h"

#include "report/util/array.h"
#include "report/util/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { NARROWEST = 40, USUAL_WIDTH = 80 };

static const char *variable(const char *name) {
    const char *value = secure_getenv(name);
    return value ? value : "";
}

static bool wants_unicode(void) {
    static const char *const names[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *locale = variable(names[i]);
        if (*locale)
            return strcasestr(locale, "UTF-8") || strcasestr(locale, "utf8");
    }
    return false;
}

static size_t width_of(int fd) {
    long width = strtol(variable("COLUMNS"), NULL, 10);
    struct winsize size;
    if (width <= 0 && !isatty(fd))
        return SIZE_MAX;
    if (width <= 0)
        width = ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : USUAL_WIDTH;
    return width < NARROWEST ? NARROWEST : (size_t)width;
}

struct terminal terminal_of(FILE *out) {
    int fd = fileno(out);
    bool colour = isatty(fd) && !*variable("NO_COLOR") && strcmp(variable("TERM"), "dumb") != 0;
    return (struct terminal){out, width_of(fd), colour, wants_unicode()};
}

void terminal_write(const struct terminal *terminal, enum ink ink, const char *text,
                    size_t length) {
    static const char *const codes[] = {[INK_BOLD] = "1",   [INK_DIM] = "2",     [INK_RED] = "31",
                                        [INK_GREEN] = "32", [INK_YELLOW] = "33", [INK_CYAN] = "36"};
    if (terminal->colour && ink != INK_PLAIN && length)
        fprintf(terminal->out, "\033[%sm%.*s\033[0m", codes[ink], (int)length, text);
    else
        fwrite(text, 1, length, terminal->out);
}

void terminal_paragraph(const struct terminal *terminal, enum ink ink, const char *lead,
                        const char *text) {
    terminal_write(terminal, ink, lead, strlen(lead));
    size_t indent = text_width(lead);
    for (;;) {
        size_t length = text_fit(text, terminal->width - indent);
        const char *space = text[length] ? memrchr(text, ' ', length + 1) : NULL;
        length = space ? (size_t)(space - text) : length;
        fprintf(terminal->out, "%.*s\n", (int)length, text);
        text += length + (space != NULL);
        if (!*text)
            return;
        fprintf(terminal->out, "%*s", (int)indent, "");
    }
}
