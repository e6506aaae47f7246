/* On a busy machine a thread loses the CPU in the middle of its work, and no sample sees that time.
 * Estimates from samples need to know how much it is. The launcher looks now and then. With none,
 * the program's threads do as they end: a thread of ours must open no file there. */
#ifndef PERFREGION_COLLECTORS_SAMPLING_PREEMPTIONS_H
#define PERFREGION_COLLECTORS_SAMPLING_PREEMPTIONS_H

#include "collectors/sampling/recorder_state.h"

/* For the launcher, after a drain. Emits a record for each thread with a budget whose samples have
 * grown by a fair part. */
void preemptions_look(struct recorder *recorder);

/* With no launcher: the calling thread notes those of its whole life, which are emitted when it is
 * removed. */
void preemptions_note_own(struct edge_log *log);
void preemptions_emit_noted(const struct recorded_thread *thread, struct record_sink sink);

/* At the exit, for the threads that are still there. */
void preemptions_emit_all(struct recorder *recorder);

#endif
