/* The rows and columns of the table of regions. */
#ifndef PERFREGION_REPORT_WRITE_TABLE_ROWS_H
#define PERFREGION_REPORT_WRITE_TABLE_ROWS_H

#include "report/groups.h"
#include "report/overview.h"
#include "report/util/grid.h"

/* Signs that the table used, and that its legend must explain. */
enum table_sign { SIGN_TOO_SHORT = 1, SIGN_PARTIAL = 2, SIGN_SCALED = 4, SIGN_UNKNOWN = 8 };

/* Fills an empty grid, or marks it as failed. Returns the signs used. */
unsigned table_fill_regions(struct grid *grid, const struct overview *overview, enum grouping by,
                            const struct terminal *terminal);
void table_fill_ranks(struct grid *grid, const struct overview *overview);

#endif
