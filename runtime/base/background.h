/* A thread of ours inside the program. It takes none of the program's signals, and ends by itself
 * rather than keep the process alive. */
#ifndef PERFREGION_BASE_BACKGROUND_H
#define PERFREGION_BASE_BACKGROUND_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { THREAD_NAME_SIZE = 16 };

struct background {
    uint64_t (*work)(void *context); /* returns the nanoseconds until its next call */
    void *context;
    pthread_t thread;
    _Atomic uint32_t wakeups;
    _Atomic bool stopping;
};

/* With `work` and `context` set and the rest zeroed. False with errno. May call malloc. */
bool background_start(struct background *background);

/* Has the work done now. */
void background_wake(struct background *background);

/* Waits for the thread to end. */
void background_stop(struct background *background);

/* False if the thread has ended. */
bool live_thread_name(pid_t tid, char name[THREAD_NAME_SIZE]);

/* Whether it is a live thread of this process, and not one of ours. */
bool is_program_thread(pid_t tid);

#endif
