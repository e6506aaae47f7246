/* Starting and stopping collectors while the program runs. A change marks every thread as out of
 * date, and each catches up at its next entry; calls that straddle it are in no figure but `calls`
 * and `abandoned`. All of it needs signals blocked, and no lock held. */
#ifndef PERFREGION_CORE_CONTROL_H
#define PERFREGION_CORE_CONTROL_H

#include "core/thread.h"

/* Starts the collectors that the settings and the environment ask for, and returns them. Only while
 * none of those runs or is stopping. */
unsigned control_start(const struct settings *settings);

/* Stops them all again. Threads that are at no edge just now are relieved of their share at once.
 */
void control_stop(void);

/* Goes on with a stop that had to wait for a thread. True once none is left to finish. */
bool control_settle(void);

/* For a collector that needs no starting or stopping but in each thread. */
void control_add(unsigned set);
void control_remove(unsigned set);

/* The collectors that have been started since a thread had this epoch. Needs no blocked signals. */
unsigned control_added_since(uint32_t since);

/* Sets the flag that compiled code tests. */
void control_update_flag(void);

/* Brings the calling thread's collectors into line with the process's. It must be claimed. */
void control_update_thread(struct thread *thread);

/* Stops all of the calling thread's, for good. */
void control_end_thread(struct thread *thread);

/* In a new child. */
void control_forget(void);

#endif
