#include "report/diff/page.h"

#include "report/util/text.h"

extern const char asset_comparison_css[], asset_comparison_js[], asset_flamegraph_fit_css[],
    asset_flamegraph_fit_js[];

static const char *const classes[] = {
    [INK_PLAIN] = "plain", [INK_BOLD] = "bold",     [INK_DIM] = "dim",  [INK_RED] = "red",
    [INK_GREEN] = "green", [INK_YELLOW] = "yellow", [INK_CYAN] = "cyan"};

void page_begin(FILE *out) {
    fprintf(out,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
            "<link rel=\"icon\" href=\"data:,\">\n<title>perfregion diff</title>\n"
            "<style>\n%s%s</style>\n</head>\n<body>\n",
            asset_comparison_css, asset_flamegraph_fit_css);
}

void page_end(FILE *out) {
    fprintf(out, "<script>\n'use strict';\n%s%s</script>\n</body>\n</html>\n",
            asset_flamegraph_fit_js, asset_comparison_js);
}

static void write_element(FILE *out, const char *tag, enum ink ink, bool left, const char *text) {
    fprintf(out, "<%s class=\"%s%s\">", tag, classes[ink], left ? " left" : "");
    text_write(out, text ? text : "", TEXT_XML);
    fprintf(out, "</%s>", tag);
}

void page_paragraph(FILE *out, enum ink ink, const char *lead, const char *text) {
    fputs("<p>", out);
    write_element(out, "strong", ink, false, lead);
    text_write(out, text, TEXT_XML);
    fputs("</p>\n", out);
}

static void write_table(FILE *out, const struct grid *grid) {
    const struct grid_column *columns = grid->columns.items;
    fputs("<div class=\"scrolls\" tabindex=\"0\"><table>\n<thead><tr>", out);
    write_element(out, "th", INK_DIM, true, grid->title);
    for (size_t k = 0; k < grid->columns.count; k++)
        write_element(out, "th", INK_DIM, columns[k].flags & COLUMN_LEFT, columns[k].title);
    fputs("</tr></thead>\n", out);
    for (size_t i = 0; i < grid->rows.count; i++) {
        const struct grid_row *row = &grid->rows.items[i];
        fputs(*row->name ? "<tr class=\"first\">" : "<tr>", out);
        write_element(out, "td", INK_PLAIN, true, row->name);
        for (size_t k = 0; k < row->filled; k++)
            write_element(out, "td", row->cells[k].ink, columns[k].flags & COLUMN_LEFT,
                          row->cells[k].text);
        fputs("</tr>\n", out);
    }
    fputs("</table></div>\n", out);
}

void page_grid(FILE *out, struct grid *grid) {
    if (grid->rows.count)
        write_table(out, grid);
    pool_clear(&grid->pool);
}
