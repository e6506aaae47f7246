/* A comparison for people, on a terminal or in Markdown. Both have the same rows and sentences. */
#include "report/util/text.h"
#include "report/diff/writers.h"
#include "report/util/grid.h"
#include "report/util/units.h"

#include <math.h>
#include <string.h>

struct diff_page {
    const struct comparison *comparison;
    struct pool pool;
    struct terminal terminal;
    bool markdown, failed;
    size_t verdicts[VERDICT_LOWER + 1]; /* how many rows have each */
};

/* Rows that would say nothing are left out. */
static bool is_shown(size_t metric, const struct change *change) {
    if (metric == METRIC_CALLS)
        return change->estimate.change != 0;
    return metric == METRIC_TIME || change->runs[BASE].mean != 0 || change->runs[NEW].mean != 0;
}

static bool is_marked(const struct change *change) {
    return change->verdict == VERDICT_HIGHER || change->verdict == VERDICT_LOWER;
}

static struct number_text signed_percent(double fraction) {
    struct number_text text = {"+inf"};
    if (isfinite(fraction))
        snprintf(text.text, sizeof text.text, "%s%.30s", fraction > 0 ? "+" : "",
                 units_percent(fraction).text);
    return text;
}

static void add_mean(struct grid *grid, const struct figure *metric, const struct series *series) {
    if (!series->count)
        grid_cell(grid, INK_DIM, "?");
    else if (metric->is_time)
        grid_time(grid, INK_PLAIN, "", series->mean);
    else
        grid_cell(grid, INK_PLAIN, "%s", units_count(series->mean).text);
}

static const char *verdict_word(const struct figure *metric, const struct change *change) {
    static const char *const words[2][2] = {{"fewer", "more"}, {"faster", "slower"}};
    bool worded = is_marked(change) || change->verdict == VERDICT_POSSIBLE;
    return worded ? words[metric->is_time][change->estimate.change > 0] : "";
}

static void add_change(struct grid *grid, const struct figure *metric,
                       const struct change *change) {
    const struct estimate *estimate = &change->estimate;
    enum ink ink = change->verdict == VERDICT_HIGHER  ? INK_RED
                   : change->verdict == VERDICT_LOWER ? INK_GREEN
                                                      : INK_PLAIN;
    add_mean(grid, metric, &change->runs[BASE]);
    add_mean(grid, metric, &change->runs[NEW]);
    grid_cell(grid, ink, "%s",
              isnan(estimate->change)   ? "?"
              : isinf(estimate->change) ? "from 0"
                                        : signed_percent(estimate->change).text);
    if (estimate->low < estimate->high && isfinite(estimate->change))
        grid_cell(grid, INK_DIM, "%s to %s", signed_percent(estimate->low).text,
                  signed_percent(estimate->high).text);
    else
        grid_cell(grid, INK_DIM, "%s",
                  isnan(estimate->low)              ? "?"
                  : estimate->low == estimate->high ? "no noise"
                                                    : "");
    grid_cell(grid, ink, "%s%s", verdict_word(metric, change),
              change->verdict == VERDICT_POSSIBLE ? "?" : "");
}

/* On a terminal a region's own row is its time, and its other metrics hang below. */
static void add_pair(const struct diff_page *page, struct grid *grid, const struct pair *pair,
                     bool marked_only) {
    const char *name = region_label(&grid->pool, pair->regions[NEW]);
    for (size_t i = 0; i < page->comparison->metrics.count; i++) {
        const struct figure *metric = &page->comparison->metrics.items[i];
        const char *title = i == METRIC_CALLS ? "calls per run" : metric->name;
        if (!is_shown(i, &pair->changes[i]) || (marked_only && !is_marked(&pair->changes[i])))
            continue;
        if (page->markdown) {
            grid_row(grid, "", name, "");
            grid_cell(grid, INK_PLAIN, "%s", title);
        } else {
            grid_row(grid, i == METRIC_TIME ? "" : "  ", i == METRIC_TIME ? name : title, "");
        }
        add_change(grid, metric, &pair->changes[i]);
        name = "";
    }
}

static void print_grid(struct diff_page *page, bool marked_only) {
    static const char *const titles[] = {"Base", "New", "Change", "95% interval"};
    struct grid grid = {.pool = {.budget = page->pool.budget},
                        .title = page->markdown ? "Region" : "Per call"};
    if (page->markdown)
        grid_column(&grid, "Per call", COLUMN_LEFT);
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        grid_column(&grid, titles[i], COLUMN_JOINED);
    grid_column(&grid, "", COLUMN_JOINED | COLUMN_LEFT);
    for (size_t i = 0; i < page->comparison->pairs.count; i++)
        add_pair(page, &grid, page->comparison->pairs.items[i], marked_only);
    bool empty = !grid.rows.count;
    page->failed |= !(page->markdown ? grid_print_markdown(&grid, page->terminal.out)
                                     : grid_print(&grid, &page->terminal));
    if (!empty)
        putc('\n', page->terminal.out);
}

/* `text` is NULL if there was no memory for it. */
static void say(struct diff_page *page, enum ink ink, const char *lead, const char *text) {
    text =
        text ? text_escape(&page->pool, text, page->markdown ? TEXT_MARKDOWN : TEXT_VISIBLE) : NULL;
    page->failed |= !text;
    if (text && page->markdown && *lead)
        fprintf(page->terminal.out, "**%.*s** %s\n\n", (int)strlen(lead) - 1, lead, text);
    else if (text && page->markdown)
        fprintf(page->terminal.out, "%s\n\n", text);
    else if (text)
        terminal_paragraph(&page->terminal, ink, lead, text);
}

static void say_headline(struct diff_page *page) {
    const struct profile *base = page->comparison->sides[BASE].profile;
    const struct profile *changed = page->comparison->sides[NEW].profile;
    say(page, INK_BOLD, "perfregion diff: ",
        pool_printf(&page->pool, "from %s (%zu run%s) to %s (%zu run%s)", base->directory,
                    base->runs.count, plural(base->runs.count), changed->directory,
                    changed->runs.count, plural(changed->runs.count)));
}

static void say_verdict(struct diff_page *page) {
    const struct comparison *comparison = page->comparison;
    size_t higher = page->verdicts[VERDICT_HIGHER], lower = page->verdicts[VERDICT_LOWER];
    if (!comparison->pairs.count)
        say(page, INK_PLAIN, "", "The profiles share no region.");
    else if (comparison->sides[BASE].profile->runs.count < 2 ||
             comparison->sides[NEW].profile->runs.count < 2)
        say(page, INK_PLAIN, "",
            "A single run cannot tell noise from change: record each side with 'perfregion run -r "
            "10'.");
    else if (higher || lower)
        say(page, INK_PLAIN, "",
            pool_printf(&page->pool, "%zu figure%s rose and %zu fell, beyond the noise.", higher,
                        plural(higher), lower));
    else
        say(page, INK_PLAIN, "", "No change stands out from the noise.");
}

static void say_unmatched(struct diff_page *page, enum side side) {
    for (size_t i = 0; i < page->comparison->unmatched[side].count; i++)
        say(page, INK_CYAN, side == NEW ? "New: " : "Vanished: ",
            region_label(&page->pool, page->comparison->unmatched[side].items[i]));
}

static void say_failures(struct diff_page *page) {
    const struct comparison *comparison = page->comparison;
    for (size_t i = 0; i < comparison->pairs.count; i++) {
        const struct pair *pair = comparison->pairs.items[i];
        for (size_t k = 0; k < comparison->metrics.count; k++) {
            const struct change *change = &pair->changes[k];
            if (!change->fails && !change->undecided)
                continue;
            const char *name = region_label(&page->pool, pair->regions[NEW]);
            bool from_zero = isinf(change->estimate.change);
            say(page, change->fails ? INK_RED : INK_YELLOW,
                change->fails ? "Failed: " : "Undecided: ",
                name ? pool_printf(&page->pool, "%s: %s rose %s %s; the limit is %s.", name,
                                   comparison->metrics.items[k].name, from_zero ? "from" : "by",
                                   from_zero ? "0" : units_percent(change->estimate.change).text,
                                   units_percent(comparison->metrics.items[k].limit).text)
                     : NULL);
        }
    }
}

static bool is_compared(const struct comparison *comparison, enum side side, size_t event) {
    for (size_t i = FIRST_EVENT_METRIC; i < comparison->metrics.count; i++)
        if (comparison->metrics.items[i].events[side] == event)
            return true;
    return false;
}

static void say_doubts(struct diff_page *page, enum side side) {
    const struct overview *overview = &page->comparison->sides[side];
    const struct profile *profile = overview->profile;
    for (size_t i = 0; i < profile->events.count; i++)
        if (profile->events.items[i].status == EVENT_OK && !is_compared(page->comparison, side, i))
            say(page, INK_DIM, "Note: ",
                pool_printf(&page->pool,
                            "%s: %s is left out: the other profile did not count the same.",
                            profile->directory, profile->events.items[i].name));
    for (size_t i = 0; i < overview->notes.count; i++) {
        const struct report_note *note = &overview->notes.items[i];
        if (note->warning || note->skews)
            say(page, note->warning ? INK_YELLOW : INK_DIM, note->warning ? "Warning: " : "Note: ",
                pool_printf(&page->pool, "%s: %s", profile->directory, note->text));
    }
}

static void say_the_rest(struct diff_page *page) {
    if (page->verdicts[VERDICT_POSSIBLE])
        say(page, INK_DIM, "Note: ",
            "A verdict that ends in '?' could be chance, among so many figures. More runs would "
            "tell.");
    say_unmatched(page, NEW);
    say_unmatched(page, BASE);
    say_doubts(page, BASE);
    say_doubts(page, NEW);
}

static struct diff_page begin_page(FILE *out, const struct comparison *comparison, bool markdown) {
    struct diff_page page = {
        comparison, {.budget = comparison->pool.budget}, terminal_of(out), .markdown = markdown};
    for (size_t i = 0; i < comparison->pairs.count; i++)
        for (size_t k = 0; k < comparison->metrics.count; k++)
            page.verdicts[comparison->pairs.items[i]->changes[k].verdict]++;
    say_headline(&page);
    return page;
}

bool write_comparison_table(FILE *out, const struct comparison *comparison) {
    struct diff_page page = begin_page(out, comparison, false);
    putc('\n', out);
    print_grid(&page, false);
    say_verdict(&page);
    say_the_rest(&page);
    say_failures(&page);
    pool_clear(&page.pool);
    return !page.failed;
}

/* A reviewer gets the outcome first, and the unchanged rows only on request. */
bool write_comparison_markdown(FILE *out, const struct comparison *comparison) {
    struct diff_page page = begin_page(out, comparison, true);
    say_failures(&page);
    say_verdict(&page);
    print_grid(&page, true);
    if (comparison->pairs.count) {
        fputs("<details><summary>All regions</summary>\n\n", out);
        print_grid(&page, false);
        fputs("</details>\n\n", out);
    }
    say_the_rest(&page);
    pool_clear(&page.pool);
    return !page.failed;
}
