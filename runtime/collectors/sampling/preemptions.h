/* On a busy machine a thread loses the CPU in the middle of its work, and no sample sees that time.
 * Estimates from samples need to know how much it is. */
#ifndef PERFREGION_COLLECTORS_SAMPLING_LAUNCHER_PREEMPTIONS_H
#define PERFREGION_COLLECTORS_SAMPLING_LAUNCHER_PREEMPTIONS_H

#include "collectors/sampling/recorder.h"

/* After a drain. Emits a record for each thread with a budget whose samples have grown by a fair
 * part. */
void preemptions_look(struct recorder *recorder);

#endif
