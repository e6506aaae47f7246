/* Entering and leaving regions. edges.c has the hot path, and rare_edges.c all else. */
#ifndef PERFREGION_CORE_EDGES_H
#define PERFREGION_CORE_EDGES_H

#include "core/thread.h"

/* As the hooks of site.h. */
uint64_t edge_enter(struct perfregion_site *site, void *frame);
void edge_exit(uint64_t token);

/* As edge_enter, when its first test fails. `pc` is the address in the program that called it. */
uint64_t edge_enter_otherwise(struct perfregion_site *site, void *cfa, void *pc);

/* As perfregion_begin. `stack` is the caller's stack pointer. The second leaves the meter alone. */
uint64_t edge_begin(const char *name, void *stack);
uint64_t edge_enter_name(const char *name, void *stack);

/* For the hot path: when the site or the thread is not ready, or the token is not the newest.
 * `pc` is the address in the program that called the hook. */
uint64_t edge_enter_slowly(struct perfregion_site *site, void *cfa, void *pc);
void edge_exit_slowly(uint64_t token);

/* For the hot path, which has claimed the thread: a new path, a deeper stack, a limit, or frames
 * that a longjmp left. */
uint64_t edge_enter_carefully(struct thread *thread, uint32_t region, uintptr_t cfa, uintptr_t pc);

#endif
