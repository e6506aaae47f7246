/* What one region costs here and now, so that a report can tell which regions are too short. */
#ifndef PERFREGION_CORE_OVERHEAD_H
#define PERFREGION_CORE_OVERHEAD_H

#include "core/thread.h"

/* On the slow path that starts a thread; only a process's first does any work. It also brings the
 * hot path's code into memory, so that no region pays for that. */
void overhead_measure(struct thread *thread);

#endif
