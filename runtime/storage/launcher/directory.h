/* The directory of a run: taking it over from an earlier profile, sharing it with the other ranks
 * of a job, and never mixing two runs. Empty files that end in MARK_SUFFIX say whose it is; they
 * need nothing of a shared file system but exclusive creation. */
#ifndef PERFREGION_STORAGE_LAUNCHER_DIRECTORY_H
#define PERFREGION_STORAGE_LAUNCHER_DIRECTORY_H

#include "base/directory.h"
#include "base/identity.h"

struct run_directory {
    char path[PATH_MAX]; /* absolute */
    int fd;
    int mark; /* locked while the run lasts */
    const struct job *job;
    bool is_taken;    /* by another run, and so could not be claimed */
    bool is_first;    /* of its job's ranks to move in */
    bool has_rotated; /* an earlier profile aside, and that can still be undone */
};

/* Returns false on failure, and says why unless the directory is taken. */
bool run_directory_claim(struct run_directory *directory, const char *path, const struct job *job);

/* Once the program has started: removes the profile that the earlier one replaced. */
void run_directory_keep(struct run_directory *directory);

/* If it could not: puts the earlier profiles back as they were. False if there is none to. */
bool run_directory_give_back(struct run_directory *directory);

/* True for the one rank that finishes last, and for a run that has no other ranks. */
bool run_directory_finish(struct run_directory *directory);

#endif
