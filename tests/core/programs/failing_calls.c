/* Preloaded, it makes the FAIL_AT-th of the runtime's calls into libc fail, and with FAIL_ON all
 * later ones too. It appends each failed call's name to failures.txt, if that file exists. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int is_due(const char *name, void *caller) {
    static int calls;
    Dl_info module;
    const char *at = getenv("FAIL_AT");
    if (!at || !dladdr(caller, &module) || !strstr(module.dli_fname, "libperfregion.so"))
        return 0;
    int call = __atomic_add_fetch(&calls, 1, __ATOMIC_RELAXED);
    if (call < atoi(at) || (call > atoi(at) && !getenv("FAIL_ON")))
        return 0;
    long log = syscall(SYS_openat, AT_FDCWD, "failures.txt", O_WRONLY | O_APPEND);
    syscall(SYS_write, log, name, strlen(name));
    syscall(SYS_close, log);
    return 1;
}

/* Every one of them takes up to six integers or pointers, and fails with -1. */
#define FAILING(name, cause)                                                                       \
    long failing_##name(long a, long b, long c, long d, long e, long f) __asm__(#name);            \
    long failing_##name(long a, long b, long c, long d, long e, long f) {                          \
        if (!is_due(#name "\n", __builtin_return_address(0)))                                      \
            return ((long (*)(long, ...))dlsym(RTLD_NEXT, #name))(a, b, c, d, e, f);               \
        errno = cause;                                                                             \
        return -1;                                                                                 \
    }

FAILING(mmap, ENOMEM)
FAILING(mprotect, ENOMEM)
FAILING(madvise, EINVAL)
FAILING(open, EMFILE)
FAILING(openat, EMFILE)
FAILING(mkdirat, ENOSPC)
FAILING(fcntl, EMFILE)
FAILING(ioctl, ENOMEM)
FAILING(socket, EMFILE)
FAILING(socketpair, EMFILE)
FAILING(connect, ENOMEM)
FAILING(sendmsg, ENOBUFS)
FAILING(recvmsg, ENOMEM)
FAILING(memfd_create, EMFILE)
FAILING(ftruncate, ENOSPC)
FAILING(getrandom, ENOSYS)
FAILING(pthread_key_create, EAGAIN)
FAILING(pthread_setspecific, ENOMEM)
FAILING(pthread_create, EAGAIN)
