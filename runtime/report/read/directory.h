/* The files of a profile's directory, which may hold anything. */
#ifndef PERFREGION_REPORT_READ_DIRECTORY_H
#define PERFREGION_REPORT_READ_DIRECTORY_H

#include "perfregion/perfregion.h"
#include "report/model.h"

/* Fills in the profile's files, those of one process side by side. */
bool list_files(struct profile *profile, perfregion_error *error);

/* Opens a regular file without following a link or waiting on a FIFO. Returns -1 with errno. */
int open_profile_file(const struct profile *profile, const char *name);

/* `name` and `cause` must outlive the profile. */
void note_damage(struct profile *profile, const char *name, const char *cause);

#endif
