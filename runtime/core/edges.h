/* Entering and leaving regions: the hot path. */
#ifndef PERFREGION_CORE_EDGES_H
#define PERFREGION_CORE_EDGES_H

#include "core/thread.h"

/* As the hooks of site.h. `pc` is the address in the program that called the hook. */
uint64_t edge_enter_site(struct perfregion_site *site, void *cfa, void *pc);
void edge_exit(uint64_t token);

/* As perfregion_begin. `stack` is the caller's stack pointer. */
uint64_t edge_enter_name(const char *name, void *stack);

/* Closes the top frame of a claimed thread, as left by something other than its exit. */
void edge_abandon(struct thread *thread);

#endif
