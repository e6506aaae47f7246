/* The output formats of `perfregion diff`. They return false for want of memory. */
#ifndef PERFREGION_REPORT_DIFF_WRITERS_H
#define PERFREGION_REPORT_DIFF_WRITERS_H

#include "report/diff/comparison.h"

#include <stdio.h>

typedef bool comparison_writer(FILE *out, const struct comparison *comparison);

comparison_writer write_comparison_table, write_comparison_markdown, write_comparison_json;

#endif
