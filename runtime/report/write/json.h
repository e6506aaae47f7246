#ifndef PERFREGION_REPORT_WRITE_JSON_H
#define PERFREGION_REPORT_WRITE_JSON_H

#include "report/overview.h"

#include "report/util/json.h"

enum json_content {
    JSON_PUBLIC,  /* what -f json promises */
    JSON_FOR_PAGE /* with labels, histograms, and the trees of threads and processes */
};

/* False for want of memory. */
bool write_json_document(FILE *out, const struct overview *overview, enum json_content content);

/* Fields that a comparison has too: "name" and "sites"; "notes". */
void write_json_region(struct json *json, const struct profile_region *region);
void write_json_notes(struct json *json, const struct overview *overview);

#endif
