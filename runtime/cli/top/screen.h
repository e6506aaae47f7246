/* `top` on a terminal: drawing, and the keys. */
#ifndef PERFREGION_CLI_TOP_SCREEN_H
#define PERFREGION_CLI_TOP_SCREEN_H

#include "cli/top/table.h"

/* Starts zeroed. */
struct top_screen {
    struct screen *curses; /* NULL while the terminal is not ours */
    int keys;              /* the descriptor that they come from, or -1 */
    struct top_choices choices;
    bool is_paused, is_typing;
    size_t cursor, first_line, page; /* in the table's lines */
    bool wants_fold;                 /* of the line at the cursor */
};

/* False if stdout is no terminal that can be drawn on. */
bool screen_open(struct top_screen *screen);
void screen_close(struct top_screen *screen);

/* `interval` is NULL before the first. */
void screen_draw(struct top_screen *screen, const char *title, const struct interval *interval);

enum key_outcome { KEYS_EXHAUSTED, KEY_TAKEN, KEY_QUITS };

/* Never waits. A change of the terminal's size counts as a key. */
enum key_outcome screen_take_key(struct top_screen *screen);

#endif
