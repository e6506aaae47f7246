#include "report/write/table_rows.h"

#include "report/util/units.h"

#include <math.h>
#include <string.h>

/* Deeper rows show their depth as a number. Of a narrow terminal, lines take a small part. */
enum { DEEPEST_DRAWN = 16, COLUMNS_PER_DRAWN_LEVEL = 16, BRANCH_SIZE = 256 };

/* The slowest rank is stressed when it is this far above the mean. */
static const double NOTABLE_IMBALANCE = 0.1;

struct table {
    struct grid *grid;
    const struct overview *overview;
    const struct profile *profile;
    bool unicode, shows_abandoned;
    uint32_t deepest_drawn;
    unsigned signs;
};

static bool is_sampled(const struct table *table) {
    return table->profile->flags & PROCESS_SAMPLED;
}

/* add_row fills these in the same order. */
static void add_columns(struct table *table) {
    struct grid *grid = table->grid;
    grid_column(grid, "Calls", 0);
    grid_column(grid, "Total", COLUMN_JOINED);
    grid_column(grid, "Share", COLUMN_JOINED | COLUMN_OPTIONAL);
    grid_column(grid, "Self", COLUMN_JOINED);
    grid_column(grid, "p50", COLUMN_JOINED);
    grid_column(grid, "p99", COLUMN_JOINED);
    grid_column(grid, "Max", COLUMN_JOINED);
    size_t times = grid->columns.count;
    if (table->shows_abandoned)
        grid_column(grid, "Abandoned", 0);
    if (is_sampled(table))
        grid_column(grid, "Samples", grid->columns.count > times ? COLUMN_JOINED : 0);
    const metric_list *metrics = &table->overview->metrics;
    for (size_t i = 0; i < table->profile->events.count; i++) {
        const struct profile_event *event = &table->profile->events.items[i];
        if (event->status == EVENT_OK)
            grid_column(grid, event->name, grid->columns.count > times ? COLUMN_JOINED : 0);
    }
    for (size_t i = 0; i < metrics->count; i++)
        grid_column(grid, metrics->items[i].definition.name, i ? COLUMN_JOINED : 0);
}

static void add_unknown(struct table *table) {
    table->signs |= SIGN_UNKNOWN;
    grid_cell(table->grid, INK_DIM, "?");
}

static void add_time(struct table *table, bool known, const char *sign, uint64_t ns) {
    if (known)
        grid_time(table->grid, INK_PLAIN, sign, (double)ns);
    else
        add_unknown(table);
}

static void add_percentile(struct table *table, const struct row *row, unsigned percent) {
    uint64_t ns = 0;
    bool known = row_percentile(row, percent, &ns);
    add_time(table, known, "", ns);
}

static void add_number(struct table *table, enum ink ink, const char *sign, uint64_t number) {
    grid_cell(table->grid, number ? ink : INK_DIM, "%s%s", sign, units_count((double)number).text);
}

static const char *sign_for(struct table *table, bool partial, bool scaled) {
    table->signs |= (partial ? SIGN_PARTIAL : 0) | (scaled ? SIGN_SCALED : 0);
    return partial ? (scaled ? ">~" : ">") : (scaled ? "~" : "");
}

static void add_times(struct table *table, const struct row *row, double all_ns) {
    bool known = row_has_time(row);
    const char *sign = sign_for(table, known && row->timed_calls < row->outermost_calls, false);
    add_time(table, known, sign, row->total_ns);
    if (known && all_ns > 0)
        grid_cell(table->grid, INK_DIM, "%s%%",
                  units_fixed(100 * (double)row->total_ns / all_ns, 1).text);
    else
        add_unknown(table);
    add_time(table, known, sign, row->self_ns);
    add_percentile(table, row, 50);
    add_percentile(table, row, 99);
    add_time(table, row->timed_calls, "", row->max_ns);
}

static void add_count(struct table *table, const struct row *row, size_t event) {
    const struct count *count = &row->counts[event];
    if (!count->calls) {
        add_unknown(table);
        return;
    }
    const char *sign =
        sign_for(table, count->calls < row->outermost_calls, count_coverage(count) < 1);
    if (table->profile->events.items[event].flags & EVENT_NANOSECONDS)
        add_time(table, true, sign, count->value);
    else
        add_number(table, INK_PLAIN, sign, count->value);
}

static void add_metric(struct table *table, const struct row *row, const struct metric *metric) {
    struct metric_reading reading = metric_read(metric, row);
    if (isnan(reading.value))
        add_unknown(table);
    else
        grid_cell(table->grid, INK_PLAIN, "%s%s", sign_for(table, false, reading.estimated),
                  metric_text(metric, reading.value).text);
}

/* Appends the lines for a row's ancestors below the top, and then its own. */
static void draw_lines(const struct table *table, const struct row *row, bool own, char *branch) {
    static const char *const lines[2][2][2] = {{{"|  ", "   "}, {"|- ", "`- "}},
                                               {{"│  ", "   "}, {"├─ ", "└─ "}}};
    if (!row->parent)
        return;
    draw_lines(table, row->parent, false, branch);
    size_t length = strlen(branch);
    snprintf(branch + length, BRANCH_SIZE - length, "%s",
             lines[table->unicode][own][row->last_child]);
}

static void draw_branch(const struct table *table, const struct row *row, char *branch) {
    uint32_t depth = row->path ? row->path->depth : 0;
    branch[0] = '\0';
    if (depth <= table->deepest_drawn)
        draw_lines(table, row, true, branch);
    else
        snprintf(branch, BRANCH_SIZE, "%*u: ", 3 * (int)table->deepest_drawn - 2, depth);
}

static void add_row(struct table *table, const struct row *row, double all_ns) {
    char branch[BRANCH_SIZE];
    draw_branch(table, row, branch);
    bool too_short = row_is_too_short(row, table->overview->overhead_ns);
    table->signs |= too_short ? SIGN_TOO_SHORT : 0;
    grid_row(table->grid, branch, region_label(&table->grid->pool, row->region),
             too_short ? " *" : "");
    grid_cell(table->grid, INK_PLAIN, "%s", units_exact(row->calls).text);
    add_times(table, row, all_ns);
    if (table->shows_abandoned)
        add_number(table, INK_YELLOW, "", row->abandoned);
    if (is_sampled(table) && !row_has_samples(row))
        add_unknown(table);
    else if (is_sampled(table))
        add_number(table, INK_PLAIN, sign_for(table, row->on_unsampled_thread, false),
                   row->samples);
    for (size_t i = 0; i < table->profile->events.count; i++)
        if (table->profile->events.items[i].status == EVENT_OK)
            add_count(table, row, i);
    for (size_t i = 0; i < table->overview->metrics.count; i++)
        add_metric(table, row, &table->overview->metrics.items[i]);
}

static double top_level_ns(const struct breakdown *breakdown) {
    double ns = 0;
    for (size_t i = 0; i < breakdown->tree.count; i++)
        ns += breakdown->tree.items[i]->parent ? 0 : (double)breakdown->tree.items[i]->total_ns;
    return ns;
}

static void add_tree(struct table *table, const struct breakdown *breakdown) {
    double all_ns = top_level_ns(breakdown);
    for (size_t i = 0; i < breakdown->tree.count; i++)
        add_row(table, breakdown->tree.items[i], all_ns);
}

/* The tree splits a region that has several parents; its sum is of interest too. */
static void add_sums(struct table *table, const struct breakdown *breakdown) {
    double all_ns = top_level_ns(breakdown);
    bool first = true;
    for (size_t i = 0; i < breakdown->regions.count; i++) {
        if (breakdown->regions.items[i]->path_count < 2)
            continue;
        if (first)
            grid_heading(table->grid, "Summed over all their parents");
        first = false;
        add_row(table, breakdown->regions.items[i], all_ns);
    }
}

static bool add_group(void *context, const struct group *group) {
    struct table *table = context;
    struct pool *pool = &table->grid->pool;
    grid_heading(table->grid, group->thread ? thread_label(pool, table->profile, group->thread)
                                            : process_label(pool, table->profile, group->process));
    add_tree(table, &group->breakdown);
    return !table->grid->failed;
}

unsigned table_fill_regions(struct grid *grid, const struct overview *overview, enum grouping by,
                            const struct terminal *terminal) {
    size_t levels = terminal->width / COLUMNS_PER_DRAWN_LEVEL;
    struct table table = {.grid = grid,
                          .overview = overview,
                          .profile = overview->profile,
                          .unicode = terminal->unicode,
                          .deepest_drawn =
                              levels < DEEPEST_DRAWN ? (uint32_t)levels : DEEPEST_DRAWN};
    for (size_t i = 0; i < overview->whole.regions.count; i++)
        table.shows_abandoned |= overview->whole.regions.items[i]->abandoned != 0;
    add_columns(&table);
    if (by == BY_NOTHING) {
        add_tree(&table, &overview->whole);
        add_sums(&table, &overview->whole);
    } else if (!visit_groups(overview->profile, by, add_group, &table)) {
        grid->failed = true;
    }
    return table.signs;
}

void table_fill_ranks(struct grid *grid, const struct overview *overview) {
    static const char *const titles[] = {"Min", "Mean", "Max", "Imbalance", "Fastest", "Slowest"};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        grid_column(grid, titles[i], COLUMN_JOINED);
    for (size_t i = 0; i < overview->whole.regions.count; i++) {
        const struct profile_region *region = overview->whole.regions.items[i]->region;
        const struct spread *spread = &overview->ranks.spreads[region->id];
        grid_row(grid, "", region_label(&grid->pool, region), "");
        if (!spread->known) {
            grid_cell(grid, INK_DIM, "?");
            continue;
        }
        double imbalance = spread->mean_ns > 0 ? (double)spread->max_ns / spread->mean_ns - 1 : 0;
        grid_time(grid, INK_PLAIN, "", (double)spread->min_ns);
        grid_time(grid, INK_PLAIN, "", spread->mean_ns);
        grid_time(grid, INK_PLAIN, "", (double)spread->max_ns);
        grid_cell(grid, imbalance >= NOTABLE_IMBALANCE ? INK_YELLOW : INK_PLAIN, "+%s%%",
                  units_fixed(100 * imbalance, 0).text);
        grid_cell(grid, INK_PLAIN, "rank %d", spread->min_rank);
        grid_cell(grid, INK_PLAIN, "rank %d", spread->max_rank);
    }
}
