/* Runs a signal handler at a chosen instruction of libperfregion, on x86-64. One pass single-steps
 * and lists the instructions that ran with signals open. Later passes stop at one of them each. */
#ifndef PERFREGION_TESTS_INTERRUPTER_H
#define PERFREGION_TESTS_INTERRUPTER_H

#include "scenario.h"

#include <link.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { TRAP_FLAG = 0x100, INT3 = 0xcc, STEP_AGAIN = SIGUSR1, MOST_STEPS = 8192 };

/* Shared, so that a child can fill it. */
static volatile struct {
    long count;
    unsigned char *at[MOST_STEPS];
} * steps;

static volatile struct {
    unsigned char *at, original;
    long visits_to_skip;
    void (*handler)(void);
} breakpoint;

static volatile bool listing;
static uintptr_t runtime_start, runtime_size;

static bool signals_are_blocked(const ucontext_t *context) {
    return sigismember(&context->uc_sigmask, STEP_AGAIN);
}

/* Where signals are blocked, the runtime goes at full speed until STEP_AGAIN gets through. */
static void list_step(ucontext_t *context) {
    greg_t *registers = context->uc_mcontext.gregs;
    if (signals_are_blocked(context)) {
        raise(STEP_AGAIN);
        return;
    }
    registers[REG_EFL] |= TRAP_FLAG;
    if ((uintptr_t)registers[REG_RIP] - runtime_start < runtime_size && steps->count < MOST_STEPS)
        steps->at[steps->count++] = (unsigned char *)registers[REG_RIP];
}

static void stop_interrupting(void) {
    listing = false;
    if (breakpoint.at)
        *breakpoint.at = breakpoint.original;
    breakpoint.at = NULL;
}

static void reach_breakpoint(ucontext_t *context) {
    greg_t *registers = context->uc_mcontext.gregs;
    registers[REG_RIP]--;
    if (signals_are_blocked(context) || breakpoint.visits_to_skip-- > 0) {
        *breakpoint.at = breakpoint.original;
        registers[REG_EFL] |= TRAP_FLAG;
    } else {
        stop_interrupting();
        breakpoint.handler();
    }
}

static void on_trap(int number, siginfo_t *info, void *interrupted) {
    (void)number;
    ucontext_t *context = interrupted;
    context->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
    if (listing)
        list_step(context);
    else if (info->si_code == SI_KERNEL)
        reach_breakpoint(context);
    else if (breakpoint.at)
        *breakpoint.at = INT3;
}

static void start_listing_steps(void) {
    listing = true;
    raise(STEP_AGAIN);
}

static void interrupt_at_step(long step, void (*handler)(void)) {
    breakpoint.handler = handler;
    breakpoint.at = steps->at[step];
    breakpoint.visits_to_skip = 0;
    for (long earlier = 0; earlier < step; earlier++)
        breakpoint.visits_to_skip += steps->at[earlier] == breakpoint.at;
    breakpoint.original = *breakpoint.at;
    *breakpoint.at = INT3;
}

static int find_runtime_code(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)size;
    (void)unused;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (strstr(module->dlpi_name, "/libperfregion.so") && (segment->p_flags & PF_X)) {
            runtime_start = module->dlpi_addr + segment->p_vaddr;
            runtime_size = segment->p_memsz;
        }
    }
    return 0;
}

static void *shared_memory(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    return memory;
}

static void prepare_to_interrupt(void) {
    steps = shared_memory(sizeof *steps);
    dl_iterate_phdr(find_runtime_code, NULL);
    uintptr_t offset = runtime_start % (uintptr_t)getpagesize();
    CHECK(runtime_size && mprotect((void *)(runtime_start - offset), runtime_size + offset,
                                   PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
    struct sigaction action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO};
    CHECK(sigaction(SIGTRAP, &action, NULL) == 0 && sigaction(STEP_AGAIN, &action, NULL) == 0);
}

#endif
