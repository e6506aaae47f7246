/* Each thread's stack of open regions, and its share of each collector. */
#ifndef PERFREGION_CORE_THREAD_H
#define PERFREGION_CORE_THREAD_H

#include "core/process.h"
#include "core/statistics.h"
#include "counters/counters.h"
#include "gate/gate.h"
#include "perfregion/perfregion.h"
#include "sampling/sampler.h"
#include "storage/arena.h"

/* Past the first limit, only a region that is not yet open gets a frame. The token carries the
 * rest, so that recursion has no limit. */
enum { FRAMES_FOR_ANY_CALL = 2048, MAX_FRAMES = FRAMES_FOR_ANY_CALL + FORMAT_MAX_PATH_DEPTH };

/* Where on the machine's stack a region was entered. */
struct origin {
    uintptr_t cfa;
    uintptr_t return_address; /* of the function that holds the region, where we can tell */
    uintptr_t pc;             /* of its call to us */
};

struct frame {
    uint64_t token;
    uint32_t region; /* this and `start` are set only for a trace */
    uint32_t modes;  /* as they were at entry */
    struct origin origin;
    struct node *node;           /* this call's: an ancestor's, if it is a re-entry */
    struct node *path;           /* the deepest open node */
    struct node_record *resumes; /* whose self time goes on afterwards */
    uint64_t start;
    uint64_t *readings; /* the counters at entry */
};

struct thread {
    uintptr_t busy; /* the stack address of the hook at work here, or 0 */
    struct frame *top;
    struct frame *last_easy; /* frames up to here are touched, and may be had by any call */
    uint64_t last_token;
    unsigned modes; /* see thread_modes */
    struct thread_statistics statistics;
    struct chunk *trace, *live_trace;
    struct thread_sampler sampler;
    struct thread_gate gate;
    struct thread_counters counters;
    uint64_t slots[FORMAT_MAX_SLOTS];              /* counted in the call that is closing */
    uint64_t slow_path_slots[2][FORMAT_MAX_SLOTS]; /* read before and after a slow path */

    struct chunk *state;          /* the newest of the chunks with its records */
    struct thread_record *record; /* in the first of them, or else `own_record` */
    struct thread_record own_record;
    size_t touched_frames;
    bool unrecorded;     /* there is a profile, but no room in it for this thread */
    bool named;          /* by perfregion_name_thread */
    bool switching_gate; /* in perfregion_pause or _resume */
    bool traced_live;    /* it has events in the in-process trace */
    int destructor_calls;
    struct thread *next, **link;
    struct frame frames[MAX_FRAMES]; /* the first stands for "in no region" */
    uint64_t readings[];
};

struct thread_local_state {
    struct thread *thread; /* valid only while `generation` is the process's */
    uint32_t generation;
    bool on_slow_path; /* regions met now are in libc calls that we made */
    bool ended;
    char name[sizeof((struct thread_record *)0)->name];
};

extern HIDDEN _Thread_local struct thread_local_state this_thread
    __attribute__((tls_model("initial-exec")));

/* A signal handler can make this true at any moment, so read this_thread.thread only afterwards. */
static inline bool thread_exists(void) {
    _Atomic uint32_t *generation = atomic_load_explicit(&process.generation, memory_order_relaxed);
    bool exists = this_thread.generation == atomic_load_explicit(generation, memory_order_relaxed);
    atomic_signal_fence(memory_order_acquire);
    return exists;
}

static inline size_t thread_depth(const struct thread *thread) {
    return (size_t)(thread->top - thread->frames);
}

static inline unsigned thread_modes(const struct thread *thread) {
    return thread->modes | (atomic_load_explicit(&process.modes, memory_order_relaxed) &
                            (MODE_LIVE_TRACE | MODE_KERNEL_CLOCK));
}

/* Between these two, a signal handler's regions keep off the thread's state. */
static inline __attribute__((always_inline)) void thread_claim(struct thread *thread) {
    thread->busy = (uintptr_t)__builtin_dwarf_cfa();
    atomic_signal_fence(memory_order_seq_cst);
}

static inline void thread_release(struct thread *thread) {
    atomic_signal_fence(memory_order_seq_cst);
    thread->busy = 0;
}

bool threads_init(void);

/* Gives the calling thread its state, if it can have one. */
void thread_start(void);

/* On a slow path: makes more frames ready for use. */
void thread_touch_frames(struct thread *thread);

/* On a slow path. Others' names are read from /proc, under the lock. */
void thread_refresh_name(struct thread *thread);

/* Under the lock: the first of all threads that have state. */
struct thread *threads_first(void);

/* Whether a token was given out before the fork that made this process. */
bool threads_inherited_token(uint64_t token);

/* In a new child. */
void threads_forget(void);

#endif
