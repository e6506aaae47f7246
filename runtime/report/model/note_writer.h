/* What the files that word notes share. */
#ifndef PERFREGION_REPORT_MODEL_NOTE_WRITER_H
#define PERFREGION_REPORT_MODEL_NOTE_WRITER_H

#include "report/model/breakdown.h"
#include "report/model/note.h"
#include "report/model/ranks.h"

enum severity { NOTE, CAUTION, WARNING };
enum { NOTE_SIZE = 1024 };

struct note_writer {
    note_list *notes;
    const struct profile *profile;
    struct breakdown *whole;
    const struct ranks *ranks;
    struct losses losses;
};

__attribute__((format(printf, 4, 5))) void note_add(struct note_writer *writer,
                                                    enum severity severity, const char *kind,
                                                    const char *format, ...);

#endif
