#include "cli/browser.h"

#include "base/environment.h"
#include "report/util/failure.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

bool browser_make_file(char path[PATH_MAX], const char *suffix, perfregion_error *error) {
    const char *directory = environment_text("TMPDIR");
    directory = directory ? directory : P_tmpdir;
    snprintf(path, PATH_MAX, "%s/perfregion-XXXXXX%s", directory, suffix);
    int file = mkstemps(path, (int)strlen(suffix));
    if (file < 0)
        return fail_with_errno(error, errno, "cannot write in", directory);
    close(file);
    return true;
}

bool browser_open(const char *path, perfregion_error *error) {
    char absolute[PATH_MAX]; /* never taken for an option or a URL */
    if (!realpath(path, absolute))
        return fail_with_errno(error, errno, "cannot open", path);
    char *words[] = {"xdg-open", absolute, NULL};
    pid_t opener;
    int status = 0, cause = posix_spawnp(&opener, words[0], NULL, NULL, words, environ);
    if (cause)
        return FAIL(error, "cannot run xdg-open (%s); open %.160s yourself", errno_text(cause),
                    absolute);
    waitpid(opener, &status, 0);
    if (status)
        return FAIL(error, "xdg-open failed; open %.160s yourself", absolute);
    warn_always("opened %s", absolute);
    return true;
}
