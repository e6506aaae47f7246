#include "storage/launcher/spare_directory.h"

#include "base/environment.h"
#include "base/warn.h"

#include <stdio.h>
#include <unistd.h>

/* Named after the job, so that its ranks meet there, each with its second run, its third... */
static void name_spare(char *spare, size_t size, const char *wanted, const struct job *job,
                       int number) {
    snprintf(spare, size, "%s/..", wanted);
    const char *scratch = environment_text("TMPDIR") ? environment_text("TMPDIR") : "/tmp";
    const int length = access(spare, W_OK) == 0
                           ? snprintf(spare, size, "%s", wanted)
                           : snprintf(spare, size, "%.*s/perfregion", PATH_MAX / 2, scratch);
    snprintf(spare + length, size - (size_t)length, number > 1 ? ".%s-%d" : ".%s", job->run_id,
             number);
}

bool run_directory_claim_or_spare(struct run_directory *directory, const char **path,
                                  const struct job *job) {
    static char spare[PATH_MAX + IDENTITY_RUN_SIZE + 16];
    if (run_directory_claim(directory, *path, job))
        return true;
    const struct run_directory wanted = *directory;
    for (int number = 1; directory->is_taken; number++) {
        name_spare(spare, sizeof spare, wanted.path, job, number);
        if (!run_directory_claim(directory, spare, job))
            continue;
        if (directory->is_first)
            warn_always("another run has %s, so this one goes to %s", *path, spare);
        *path = spare;
        return true;
    }
    return false;
}
