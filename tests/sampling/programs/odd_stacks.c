/* Stacks that are hard or impossible to unwind, each in a region of its own. */
#include "burn.h"

#include <gnu/libc-version.h>
#include <perfregion/perfregion.h>
#include <signal.h>
#include <stdlib.h>

NOINLINE void leaf(void) {
    burn_ms(40);
}

#if defined(__x86_64__)
#define CALL_LEAF "sub $24, %rsp\n movq $0, (%rsp)\n call leaf\n add $24, %rsp\n ret\n"
#define CIRCULAR_RULE ".cfi_def_cfa_offset 0\n"
#else
#define CALL_LEAF "stp xzr, x30, [sp, -16]!\n bl leaf\n ldp xzr, x30, [sp], 16\n ret\n"
#define CIRCULAR_RULE ""
#endif
#define ASSEMBLY_FUNCTION(name, body)                                                              \
    void name(void);                                                                               \
    __asm__(".text\n .type " #name ", %function\n" #name ":\n" body ".size " #name ", .-" #name)

ASSEMBLY_FUNCTION(no_tables, CALL_LEAF);
ASSEMBLY_FUNCTION(wrong_tables, ".cfi_startproc\n" CALL_LEAF ".cfi_endproc\n");
ASSEMBLY_FUNCTION(circular_tables, ".cfi_startproc\n" CIRCULAR_RULE CALL_LEAF ".cfi_endproc\n");

NOINLINE void huge_frame(void) {
    char room[40000];
    __asm__ volatile("" : : "r"(room) : "memory");
    leaf();
    KEEP_FRAME();
}

/* Aligned and of variable size: its rules are expressions. */
NOINLINE void realigned_frame(void) {
    static volatile int size = 100;
    _Alignas(128) char aligned[128];
    char variable[size];
    __asm__ volatile("" : : "r"(aligned), "r"(variable) : "memory");
    leaf();
    KEEP_FRAME();
}

static void handler(int number) {
    (void)number;
    leaf(); /* NOLINT(bugprone-signal-handler): it only reads a clock */
    KEEP_FRAME();
}

NOINLINE void signalled(void) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
    raise(SIGUSR1);
    KEEP_FRAME();
}

NOINLINE void in_vdso(void) {
    struct timespec now;
    for (uint64_t end = thread_cpu_ns() + 40000000; thread_cpu_ns() < end;)
        for (int i = 0; i < 10000; i++)
            clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

NOINLINE void through_plt(void) {
    for (uint64_t end = thread_cpu_ns() + 150000000; thread_cpu_ns() < end;)
        for (int i = 0; i < 10000; i++)
            __asm__ volatile("" : : "r"(gnu_get_libc_version()));
}

#define IN_REGION(function)                                                                        \
    do {                                                                                           \
        PERFREGION_SCOPE(#function);                                                               \
        function();                                                                                \
    } while (0)

int main(int argc, char **argv) {
    (void)argv;
    if (argc > 1) {
        IN_REGION(through_plt);
        return 0;
    }
    IN_REGION(no_tables);
    IN_REGION(wrong_tables);
    IN_REGION(circular_tables);
    IN_REGION(huge_frame);
    IN_REGION(realigned_frame);
    IN_REGION(signalled);
    IN_REGION(in_vdso);
    return 0;
}
