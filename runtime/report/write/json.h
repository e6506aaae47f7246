#ifndef PERFREGION_REPORT_WRITE_JSON_H
#define PERFREGION_REPORT_WRITE_JSON_H

#include "report/overview.h"

#include <stdio.h>

enum json_content {
    JSON_PUBLIC,  /* what -f json promises */
    JSON_FOR_PAGE /* trees with histograms everywhere, and no sums that the page does not show */
};

/* False for want of memory. */
bool write_json_document(FILE *out, const struct overview *overview, enum json_content content);

#endif
