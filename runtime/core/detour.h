/* Slow work at a region's edge: behind a shield, and left out of the time, counts and samples of
 * every open region. */
#ifndef PERFREGION_CORE_DETOUR_H
#define PERFREGION_CORE_DETOUR_H

#include "core/thread.h"
#include "os/shield.h"

struct detour {
    struct thread *thread;
    uint64_t start;
    struct shield shield;
};

/* `thread` is the caller's, claimed; or NULL if it has none. Detours do not nest. */
__attribute__((cold)) void detour_begin(struct detour *detour, struct thread *thread);

/* Signals that arrived meanwhile are handled here, and their regions measured: so the thread's
 * state must be whole. It is claimed again on return. */
__attribute__((cold)) void detour_end(const struct detour *detour);

#endif
