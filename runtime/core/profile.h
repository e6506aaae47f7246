/* The profile that PERFREGION_OUTPUT asks for: starting its collectors and making its records.
 * All but profile_finish is for slow paths. */
#ifndef PERFREGION_CORE_PROFILE_H
#define PERFREGION_CORE_PROFILE_H

#include "core/regions.h"
#include "core/thread.h"

/* At load. Returns the modes that the settings call for. */
unsigned profile_init(void);

/* Under the lock. The profile starts at a process's first region, so that the many children that
 * only exec cost nothing. False if there is none. */
bool profile_start(void);

/* Under the lock: the record that names this process, for `sink`. */
bool profile_describe_process(struct process_record record, record_sink *sink, void *context);

void profile_start_thread(struct thread *thread);
void profile_stop_thread(struct thread *thread);

/* Each of these makes room for what a hot path lacked, and is false if there is none. */
bool profile_add_branch(struct thread *thread, struct node *from, uint32_t region);
bool profile_add_octave(struct thread *thread, struct node *node, uint64_t duration);
bool profile_renew_trace(struct thread *thread);

/* At exit. */
void profile_finish(void);

/* In a new child: for each of the parent's threads, and then once. */
void profile_forget_thread(struct thread *thread);
void profile_forget(void);

#endif
