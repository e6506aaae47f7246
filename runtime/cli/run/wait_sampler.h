/* --sample-waits: samples the threads of a recorder while they are off the CPU, from outside. It
 * sends no signal and stops no thread, so none of the program's system calls is interrupted.
 *
 * The scheduler's own sums say how long a thread has been asleep and how long it has queued. Each
 * look shares out what they have grown by, so a look that comes late loses no time. */
#ifndef PERFREGION_CLI_RUN_WAIT_SAMPLER_H
#define PERFREGION_CLI_RUN_WAIT_SAMPLER_H

#include "report/stacks/unwinder.h"
#include "sampling/recorder.h"

/* Begins with the ring's thread, of process `pid`. */
void wait_sampler_add(struct recorded_ring *ring, pid_t pid, struct unwinder *unwinder);

/* Before the ring goes. */
void wait_sampler_remove(struct recorded_ring *ring);

/* A thread that loses its CPU waits about where it was last sampled. */
void wait_sampler_note(const struct recorder *recorder, const struct raw_sample_record *sample);

/* Returns the nanoseconds after which it should be called again, or UINT64_MAX. */
uint64_t wait_sampler_look(const struct recorder *recorder);

#endif
