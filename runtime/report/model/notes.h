/* All that a profile's reader must be told in order to trust it. */
#ifndef PERFREGION_REPORT_MODEL_NOTES_H
#define PERFREGION_REPORT_MODEL_NOTES_H

#include "report/model/breakdown.h"
#include "report/model/note.h"
#include "report/model/ranks.h"

/* They live in the pool of `whole`, the breakdown of all threads. */
void notes_build(note_list *notes, const struct profile *profile, struct breakdown *whole,
                 const struct ranks *ranks);

#endif
