/* The table for people: a headline, the regions, the ranks of a job, a legend and the notes. */
#include "report/util/failure.h"
#include "report/util/text.h"
#include "report/util/units.h"
#include "report/write/formats.h"
#include "report/write/table_rows.h"

enum { LONGEST_COMMAND = 200 };

struct table_page {
    struct pool pool;
    struct terminal terminal;
    const struct overview *overview;
};

/* `text` is NULL if there was no memory for it. */
static bool print_paragraph(struct table_page *page, enum ink ink, const char *lead,
                            const char *text) {
    text = text ? text_escape(&page->pool, text, TEXT_VISIBLE) : NULL;
    if (text)
        terminal_paragraph(&page->terminal, ink, lead, text);
    return text != NULL;
}

static const char *append_count(struct table_page *page, const char *text, size_t count,
                                const char *things) {
    if (!text || count < 2)
        return text;
    return pool_printf(&page->pool, "%s, %s %s", text, units_exact(count).text, things);
}

static bool print_headline(struct table_page *page) {
    const struct overview *overview = page->overview;
    const struct profile *profile = overview->profile;
    const char *command = profile_command(profile);
    size_t shown = text_fit(command, LONGEST_COMMAND), threads = 0;
    uint64_t wall_ns = 0;
    for (size_t i = 0; i < profile->runs.count; i++)
        wall_ns = add_capped(wall_ns, run_wall_ns(profile->runs.items[i]));
    for (size_t i = 0; i < profile->threads.count; i++)
        threads += profile->threads.items[i]->nodes.count != 0;

    const char *text =
        pool_printf(&page->pool, "%.*s%s%s%s", (int)shown, command, command[shown] ? "..." : "",
                    wall_ns ? ", " : "", wall_ns ? units_time((double)wall_ns).text : "");
    text = append_count(page, text, profile->runs.count, "runs summed");
    text = append_count(page, text, overview->ranks.count, "ranks");
    if (profile->processes.count > profile->runs.count &&
        profile->processes.count != overview->ranks.count)
        text = append_count(page, text, profile->processes.count, "processes");
    if (threads > profile->processes.count)
        text = append_count(page, text, threads, "threads");
    return print_paragraph(page, INK_BOLD, "perfregion: ", text);
}

static bool print_ranks(struct table_page *page) {
    if (page->overview->ranks.count < 2)
        return true;
    struct grid grid = {.pool = {.budget = page->pool.budget}, .title = "Time per rank"};
    table_fill_ranks(&grid, page->overview);
    putc('\n', page->terminal.out);
    return grid_print(&grid, &page->terminal);
}

static bool print_legend(struct table_page *page, unsigned signs) {
    static const struct {
        enum table_sign sign;
        const char *lead, *text;
    } legend[] = {
        {SIGN_TOO_SHORT, "* ", "Too short to trust: measuring costs over a tenth of each call."},
        {SIGN_PARTIAL, "> ", "At least this much: some calls are missing from the figure."},
        {SIGN_SCALED, "~ ", "An estimate, from a counter that ran for part of the time."},
        {SIGN_UNKNOWN, "? ", "Unknown."},
    };
    double overhead_ns = page->overview->overhead_ns;
    const char *cost = overhead_ns > 0 ? pool_printf(&page->pool, "Measuring one region costs %s.",
                                                     units_time(overhead_ns).text)
                                       : "The cost of measuring one region is unknown.";
    putc('\n', page->terminal.out);
    if (!print_paragraph(page, INK_PLAIN, "", cost))
        return false;
    for (size_t i = 0; i < COUNT_OF(legend); i++)
        if (signs & legend[i].sign)
            terminal_paragraph(&page->terminal, INK_YELLOW, legend[i].lead, legend[i].text);
    return true;
}

static bool print_tables(struct table_page *page, enum grouping by) {
    struct grid grid = {.pool = {.budget = page->pool.budget}, .title = "Region"};
    unsigned signs = table_fill_regions(&grid, page->overview, by, &page->terminal);
    grid.failed = grid.failed || !print_headline(page);
    putc('\n', page->terminal.out);
    return grid_print(&grid, &page->terminal) && print_ranks(page) && print_legend(page, signs);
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
    struct table_page page = {
        {.budget = &request->profile->budget}, terminal_of(request->out), request->overview};
    bool written = (!page.overview->whole.regions.count || print_tables(&page, request->by)) &&
                   print_notes(&page, false) && print_notes(&page, true);
    pool_clear(&page.pool);
    return written || fail_for_memory(request->error, &request->profile->budget);
}
