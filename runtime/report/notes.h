#ifndef PERFREGION_REPORT_NOTES_H
#define PERFREGION_REPORT_NOTES_H

#include "report/overview.h"

/* Fills in the notes of an overview that is otherwise complete. False for want of memory. */
bool notes_build(struct overview *overview);

#endif
