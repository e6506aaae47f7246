/* Hardware breakpoints that count a thread's passes through an instruction. */
#ifndef PERFREGION_CLI_SUGGEST_BREAKPOINTS_H
#define PERFREGION_CLI_SUGGEST_BREAKPOINTS_H

#include <stdint.h>
#include <sys/types.h>

struct breakpoint_reading {
    uint64_t hits, running_ns;
};

/* A descriptor, or -1. */
int breakpoint_open(pid_t tid, uint64_t address);

/* Zeros on failure. */
struct breakpoint_reading breakpoint_read(int breakpoint);

/* What a hit adds to the thread's time just now, or 0 if there are no breakpoints. */
double breakpoint_hit_ns(void);

#endif
