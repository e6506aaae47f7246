/* The table for people: a headline, the regions, the ranks of a job, a legend and the notes. */
#include "report/util/failure.h"
#include "report/util/text.h"
#include "report/util/units.h"
#include "report/write/formats.h"
#include "report/write/slowest.h"
#include "report/write/table_rows.h"

#include <sys/stat.h>

enum { LONGEST_COMMAND = 200, LINES_ON_A_SCREEN = 64, RANK_ROWS_ON_A_SCREEN = 10 };

struct table_page {
    struct pool pool;
    struct terminal terminal;
    const struct overview *overview;
    const struct view *view;
};

/* `text` is NULL if there was no memory for it. */
static bool print_paragraph(struct table_page *page, enum ink ink, const char *lead,
                            const char *text) {
    text = text ? text_escape(&page->pool, text, TEXT_VISIBLE) : NULL;
    if (text)
        terminal_paragraph(&page->terminal, ink, lead, text);
    return text != NULL;
}

static bool print_headline(struct table_page *page) {
    const char *command = profile_command(page->overview->profile);
    const char *extent = overview_extent(page->overview, &page->pool);
    size_t shown = text_fit(command, LONGEST_COMMAND);
    return extent &&
           print_paragraph(page, INK_BOLD, "perfregion: ",
                           pool_printf(&page->pool, "%.*s%s%s%s", (int)shown, command,
                                       command[shown] ? "..." : "", *extent ? ", " : "", extent));
}

static const char *count_of(struct table_page *page, size_t count, const char *thing) {
    return pool_printf(&page->pool, "%s more %s%s", units_exact(count).text, thing, plural(count));
}

static bool is_default_directory(const char *directory) {
    struct stat given, usual;
    return stat(directory, &given) == 0 && stat("perfregion.data", &usual) == 0 &&
           given.st_dev == usual.st_dev && given.st_ino == usual.st_ino;
}

/* Also frees the grid. */
static bool print_grid(struct table_page *page, struct grid *grid, size_t rows_left_out) {
    putc('\n', page->terminal.out);
    grid->most_lines = page->view->one_screen ? LINES_ON_A_SCREEN : 0;
    if (!grid_print(grid, &page->terminal))
        return false;
    if (!rows_left_out && !grid->columns_left_out)
        return true;
    const char *rows = rows_left_out ? count_of(page, rows_left_out, "row") : "";
    const char *columns =
        grid->columns_left_out ? count_of(page, grid->columns_left_out, "column") : "";
    const char *directory = page->overview->profile->directory;
    bool usual = !directory || is_default_directory(directory);
    return rows && columns &&
           print_paragraph(
               page, INK_CYAN, "... ",
               pool_printf(&page->pool, "%s%s%s: see 'perfregion report --top 0%s%s'%s", rows,
                           *rows && *columns ? ", " : "", columns, usual ? "" : " ",
                           usual ? "" : directory,
                           *rows && !page->view->flat ? ", or '--flat --sort self'" : ""));
}

static bool print_ranks(struct table_page *page) {
    if (page->overview->ranks.count < 2)
        return true;
    struct grid grid = {.pool = {.budget = page->pool.budget}, .title = "Time per rank"};
    size_t top = page->view->one_screen ? RANK_ROWS_ON_A_SCREEN : page->view->top;
    return print_grid(page, &grid, table_fill_ranks(&grid, page->overview, top));
}

static bool print_legend(struct table_page *page, unsigned signs) {
    putc('\n', page->terminal.out);
    if (!print_paragraph(page, INK_PLAIN, "", overview_explain_cost(page->overview, &page->pool)))
        return false;
    for (enum sign sign = 0; sign < SIGNS; sign++)
        if (signs >> sign & 1)
            terminal_paragraph(&page->terminal, INK_YELLOW,
                               (char[]){*sign_meanings[sign].sign, ' ', 0},
                               sign_meanings[sign].meaning);
    return true;
}

static bool print_tables(struct table_page *page, enum grouping by) {
    struct grid grid = {.pool = {.budget = page->pool.budget}, .title = "Region"};
    struct table_summary summary =
        table_fill_regions(&grid, page->overview, by, page->view, &page->terminal);
    grid.failed = grid.failed || !print_headline(page);
    return print_grid(page, &grid, summary.rows_left_out) && print_ranks(page) &&
           print_legend(page, summary.signs);
}

static bool print_slowest(struct table_page *page) {
    struct grid grid = {.pool = {.budget = page->pool.budget}, .title = "Slowest calls"};
    const size_t left_out = slowest_fill_grid(&grid, page->overview, page->view);
    grid.failed = grid.failed || !print_headline(page);
    putc('\n', page->terminal.out);
    return grid_print(&grid, &page->terminal) &&
           (!left_out ||
            print_paragraph(page, INK_CYAN, "... ",
                            pool_printf(&page->pool,
                                        "%s more region%s: name one with --region, or add --top 0",
                                        units_exact(left_out).text, plural(left_out))));
}

/* Warnings come last, where the eye ends up. */
static bool print_notes(struct table_page *page, bool warnings) {
    for (size_t i = 0; i < page->overview->notes.count; i++) {
        const struct report_note *note = &page->overview->notes.items[i];
        if (note->warning == warnings &&
            !print_paragraph(page, warnings ? INK_YELLOW : INK_DIM,
                             warnings ? "Warning: " : "Note: ", note->text))
            return false;
    }
    return true;
}

bool write_table(const struct report_request *request) {
    struct table_page page = {{.budget = &request->profile->budget},
                              terminal_of(request->out),
                              request->overview,
                              &request->view};
    bool written =
        (!page.overview->whole.regions.count ||
         (page.view->slowest ? print_slowest(&page) : print_tables(&page, request->by))) &&
        print_notes(&page, false) && print_notes(&page, true);
    pool_clear(&page.pool);
    return written || fail_for_memory(request->error, &request->profile->budget);
}
