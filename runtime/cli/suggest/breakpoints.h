/* Hardware breakpoints that count a thread's passes through an instruction. */
#ifndef PERFREGION_CLI_SUGGEST_BREAKPOINTS_H
#define PERFREGION_CLI_SUGGEST_BREAKPOINTS_H

#include <stdint.h>
#include <sys/types.h>

struct breakpoint_reading {
    uint64_t hits, running_ns;
};

/* The kernel removes one after so many, or the thread would crawl for as long as we are stopped. */
enum { BREAKPOINT_MOST_HITS = 16384 };

/* A descriptor, or -1. */
int breakpoint_open(pid_t tid, uint64_t address);

/* Zeros on failure. */
struct breakpoint_reading breakpoint_read(int breakpoint);

/* What a hit adds to the thread's time just now, or 0 if there are no breakpoints. */
double breakpoint_hit_ns(void);

#endif
