/* The notes on events that are missing, partial or scaled. */
#ifndef PERFREGION_REPORT_MODEL_EVENT_NOTES_H
#define PERFREGION_REPORT_MODEL_EVENT_NOTES_H

#include "report/model/note_writer.h"

void note_events(struct note_writer *writer);

#endif
