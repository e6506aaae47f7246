/* Preloaded, makes a process's first BLIND_LOOKS at a wchan file tell nothing, as they do
 * while the sleeper is on a run queue. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved */
int open(const char *path, int flags, ...) {
    static int looks;
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    const char *blind_looks = getenv("BLIND_LOOKS");
    if (blind_looks && strstr(path, "/wchan") && looks++ < atoi(blind_looks))
        path = "/dev/null";
    return openat(AT_FDCWD, path, flags, mode);
}
