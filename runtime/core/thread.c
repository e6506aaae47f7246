#include "core/thread.h"

#include "base/descriptor.h"
#include "base/memory.h"
#include "core/jumps.h"
#include "core/live_trace.h"
#include "core/overhead.h"
#include "core/profile.h"
#include "core/slow_path.h"
#include "core/tokens.h"
#include "format/writer.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FRAMES_TOUCHED_AT_ONCE = 32 };

#define NO_GENERATION UINT32_MAX

_Thread_local struct thread_local_state this_thread
    __attribute__((tls_model("initial-exec"))) = {.generation = NO_GENERATION};

static pthread_key_t destructor_key;
static struct thread *first_thread;
static uint32_t thread_count, thread_count_at_fork;

static size_t thread_size(void) {
    return sizeof(struct thread) + sizeof(uint64_t) * MAX_FRAMES * process.slot_count;
}

struct thread *threads_first(void) {
    return first_thread;
}

void thread_touch_frames(struct thread *thread) {
    size_t first = thread->touched_frames, slots = process.slot_count;
    thread->touched_frames += FRAMES_TOUCHED_AT_ONCE;
    for (size_t depth = first; depth < thread->touched_frames; depth++)
        thread->frames[depth].readings = thread->readings + depth * slots;
    memory_prefault(thread->frames[first].readings,
                    sizeof(uint64_t) * FRAMES_TOUCHED_AT_ONCE * slots);
    if (thread->touched_frames <= FRAMES_FOR_ANY_CALL)
        thread->last_easy = &thread->frames[thread->touched_frames - 1];
}

void thread_refresh_name(struct thread *thread) {
    char name[sizeof thread->record->name] = "";
    if (thread != this_thread.thread) {
        char path[64];
        snprintf(path, sizeof path, "/proc/self/task/%d/comm", thread->record->tid);
        if (thread->named || !read_small_file(path, name, sizeof name))
            return;
    } else if ((thread->named = *this_thread.name)) {
        memcpy(name, this_thread.name, sizeof name);
    } else {
        prctl(PR_GET_NAME, name);
    }
    memcpy(thread->record->name, name, sizeof name);
}

static void enlist(struct thread *thread) {
    thread->record = &thread->own_record;
    thread->own_record =
        (struct thread_record){.header = record_header(RECORD_THREAD, sizeof thread->own_record, 0),
                               .index = ++thread_count - thread_count_at_fork,
                               .tid = (int32_t)syscall(SYS_gettid)};
    thread->last_token = token_before_first(thread_count);
    thread_refresh_name(thread);
    thread->next = first_thread;
    thread->link = &first_thread;
    if (first_thread)
        first_thread->link = &thread->next;
    first_thread = thread;
}

static void delist(struct thread *thread) {
    *thread->link = thread->next;
    if (thread->next)
        thread->next->link = thread->link;
}

static struct thread *create_thread(void) {
    struct thread *thread = memory_map(thread_size());
    if (!thread || pthread_setspecific(destructor_key, thread) != 0) {
        memory_unmap(thread, thread_size());
        return NULL;
    }
    memory_prefault(thread, offsetof(struct thread, frames));
    thread_claim(thread);
    thread_touch_frames(thread);
    thread->top = thread->frames;
    thread->top->origin.cfa = UINTPTR_MAX;
    thread->modes = process.modes & MODE_GATE;
    this_thread.thread = thread;

    process_lock();
    enlist(thread);
    process_unlock();
    if (process.modes & MODE_STATISTICS)
        profile_start_thread(thread);
    this_thread.generation = *process.generation;
    return thread;
}

void thread_start(void) {
    struct slow_path slow;
    slow_path_begin(&slow, NULL);
    /* A signal handler may have got here first. */
    struct thread *thread = thread_exists() ? NULL : create_thread();
    if (thread) {
        overhead_measure(thread);
        thread_release(thread);
    }
    slow_path_end(&slow);
}

static void destroy_thread(struct thread *thread) {
    struct slow_path slow;
    slow_path_begin(&slow, NULL);
    this_thread.generation = NO_GENERATION;
    this_thread.ended = true;
    process_lock();
    delist(thread);
    thread_refresh_name(thread);
    live_trace_stop_thread(thread);
    process_unlock();
    profile_stop_thread(thread);
    memory_unmap(thread, thread_size());
    slow_path_end(&slow);
}

/* Other keys' destructors can hold regions, so ours asks to be called again. It leaves the last
 * round to the sanitizers, which end their own threads there. */
static void at_thread_end(void *unused) {
    (void)unused;
    struct thread *thread = process_prepare() ? jumps_take_over() : NULL;
    if (!thread)
        return;
    jumps_close_since(thread, 0);
    if (++thread->destructor_calls < PTHREAD_DESTRUCTOR_ITERATIONS - 1 &&
        pthread_setspecific(destructor_key, thread) == 0)
        thread_release(thread);
    else
        destroy_thread(thread);
}

bool threads_init(void) {
    return pthread_key_create(&destructor_key, at_thread_end) == 0;
}

bool threads_inherited_token(uint64_t token) {
    return token_tag(token) <= thread_count_at_fork;
}

void threads_forget(void) {
    while (first_thread) {
        struct thread *thread = first_thread;
        first_thread = thread->next;
        profile_forget_thread(thread);
        memory_unmap(thread, thread_size());
    }
    thread_count_at_fork = thread_count;
}
