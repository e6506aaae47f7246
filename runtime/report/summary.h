/* The two reports that other layers ask for. They need to know nothing of the model. */
#ifndef PERFREGION_REPORT_SUMMARY_H
#define PERFREGION_REPORT_SUMMARY_H

#include "perfregion/perfregion.h"

#include <stdbool.h>
#include <stdio.h>

/* Prints a profile's table with its notes, or else why it cannot. */
bool report_summary(const char *directory, FILE *out);

/* Writes the Chrome trace of one raw file to `path`, whole or not at all. The descriptor must be
 * readable; its offset is left alone. */
bool report_trace_file(int raw_file, const char *path, perfregion_error *error);

#endif
