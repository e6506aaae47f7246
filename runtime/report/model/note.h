/* One thing that a reader must be told. */
#ifndef PERFREGION_REPORT_MODEL_NOTE_H
#define PERFREGION_REPORT_MODEL_NOTE_H

#include "report/util/array.h"

struct report_note {
    const char *kind; /* for programs: see docs/reports.md */
    bool warning;     /* measurements are missing, rather than in need of care */
    bool skews;       /* figures that are there may mislead */
    const char *text; /* a sentence, which can hold users' names */
};

typedef ARRAY(struct report_note) note_list;

#endif
