/* The output formats of `perfregion diff`. */
#ifndef PERFREGION_REPORT_DIFF_WRITERS_H
#define PERFREGION_REPORT_DIFF_WRITERS_H

#include "report/diff/findings.h"

#include <stdio.h>

typedef bool comparison_writer(FILE *out, const struct findings *findings, perfregion_error *error);

comparison_writer write_comparison_table, write_comparison_markdown, write_comparison_json;
comparison_writer write_comparison_html, write_comparison_flamegraph;

/* For a page: with its root at the top. */
comparison_writer write_hanging_comparison_flamegraph;

#endif
