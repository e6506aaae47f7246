/* Takes the place of libc's syscall, in a program or a preloaded library. */
#ifndef PERFREGION_TESTS_OWN_SYSCALL_H
#define PERFREGION_TESTS_OWN_SYSCALL_H

#include <dlfcn.h>
#include <stdarg.h>
#include <sys/syscall.h>

/* For the including file to define. It may change the arguments. */
static void before_syscall(long number, long words[6]);

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's is reserved. */
long syscall(long number, ...) {
    long words[6];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    before_syscall(number, words);
    static long (*real)(long, ...);
    if (!real)
        real = dlsym(RTLD_NEXT, "syscall");
    return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

#endif
