#include "core/tree/thread.h"

#include "base/descriptor.h"
#include "base/memory.h"
#include "core/tree/tokens.h"
#include "format/writer.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NO_GENERATION UINT32_MAX

enum { NAME_SIZE = sizeof this_thread.name };

_Thread_local struct thread_local_state this_thread
    __attribute__((tls_model("initial-exec"))) = {.generation = NO_GENERATION};

static struct memory_spares spare_threads;
static pthread_key_t destructor_key;
static struct thread *first_thread; /* the newest */
static uint32_t thread_count, thread_count_at_fork;

bool threads_init(void (*at_end)(void *)) {
    return pthread_key_create(&destructor_key, at_end) == 0;
}

struct thread *threads_first(void) {
    return first_thread;
}

/* Under the lock. */
static void set_name(struct thread *thread, const char name[NAME_SIZE]) {
    memcpy(thread->identity.name, name, NAME_SIZE);
    if (thread->record)
        memcpy(thread->record->name, name, NAME_SIZE);
}

void thread_refresh_name(struct thread *thread) {
    char name[NAME_SIZE] = "";
    if (*this_thread.name)
        memcpy(name, this_thread.name, sizeof name);
    else
        prctl(PR_GET_NAME, name);
    process_lock();
    thread->named = *this_thread.name;
    set_name(thread, name);
    process_unlock();
}

/* The list may change while the lock is let go, so a thread's index marks the place in it. */
void threads_refresh_names(void) {
    if (thread_exists())
        thread_refresh_name(this_thread.thread);
    char name[NAME_SIZE] = "";
    for (uint32_t index = UINT32_MAX;;) {
        process_lock();
        struct thread *thread = first_thread;
        for (; thread && (thread->identity.index >= index || thread->named); thread = thread->next)
            if (thread->identity.index == index && !thread->named && *name)
                set_name(thread, name);
        index = thread ? thread->identity.index : 0;
        int tid = thread ? thread->identity.tid : 0;
        process_unlock();
        if (!thread)
            return;
        memset(name, 0, sizeof name);
        read_task_file(getpid(), tid, "comm", name, sizeof name);
    }
}

static void enlist(struct thread *thread) {
    thread->identity =
        (struct thread_record){.header = record_header(RECORD_THREAD, sizeof thread->identity, 0),
                               .tid = (int32_t)syscall(SYS_gettid)};
    process_lock();
    thread->number = ++thread_count;
    thread->identity.index = thread_count - thread_count_at_fork;
    stack_init(&thread->stack, thread->frames, token_before_first(thread_count));
    thread->next = first_thread;
    thread->link = &first_thread;
    if (first_thread)
        first_thread->link = &thread->next;
    first_thread = thread;
    process_unlock();
}

struct thread *thread_create(void) {
    struct thread *thread = memory_map_spare(&spare_threads, sizeof *thread);
    if (!thread || pthread_setspecific(destructor_key, thread) != 0) {
        memory_unmap(thread, sizeof *thread);
        return NULL;
    }
    memory_prefault(thread, offsetof(struct thread, frames));
    thread_claim(thread);
    thread->collectors = THREAD_OUT_OF_DATE;
    enlist(thread);
    thread_refresh_name(thread);
    this_thread.thread = thread;
    this_thread.generation = *process.generation;
    return thread;
}

/* The last round is left to the sanitizers, which end their own threads there. */
bool thread_postpone_end(struct thread *thread) {
    return ++thread->destructor_calls < PTHREAD_DESTRUCTOR_ITERATIONS - 1 &&
           pthread_setspecific(destructor_key, thread) == 0;
}

void thread_destroy(struct thread *thread) {
    this_thread.generation = NO_GENERATION;
    this_thread.ended = true;
    block_cache_empty(&thread->blocks);
    process_lock();
    *thread->link = thread->next;
    if (thread->next)
        thread->next->link = thread->link;
    process_unlock();
    memory_keep_spare(&spare_threads, thread, sizeof *thread,
                      offsetof(struct thread, frames) +
                          thread->stack.touched * sizeof(struct frame));
}

bool threads_inherited(uint32_t number) {
    return number && number <= thread_count_at_fork;
}

void threads_forget(void) {
    while (first_thread) {
        struct thread *thread = first_thread;
        first_thread = thread->next;
        /* What was half started or half stopped at the fork is leaked. */
        if (!thread->changing) {
            collectors_forget_thread(&thread->states, thread->started);
            statistics_stop(&thread->statistics);
            stack_set_slots(&thread->stack, 0);
        }
        memory_unmap(thread, sizeof *thread);
    }
    thread_count_at_fork = thread_count;
    block_pool_forget();
}
