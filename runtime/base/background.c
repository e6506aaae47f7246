#include "base/background.h"

#include "base/clock.h"
#include "base/descriptor.h"
#include "base/environment.h"
#include "base/futex.h"
#include "base/listing.h"
#include "base/signal_guard.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { LAST_THREAD_CHECK_NS = 100000000 };

static const char our_thread_name[] = "perfregion-ring";

bool live_thread_name(pid_t tid, char name[THREAD_NAME_SIZE]) {
    char status[64]; /* "TID (NAME) STATE ...", where the name can hold anything */
    char *start =
        read_task_file(getpid(), tid, "stat", status, sizeof status) ? strchr(status, '(') : NULL;
    char *end = start ? strrchr(start, ')') : NULL;
    if (!end || strncmp(end, ") Z", 3) == 0)
        return false;
    snprintf(name, THREAD_NAME_SIZE, "%.*s", (int)(end - start - 1), start + 1);
    return true;
}

bool is_program_thread(pid_t tid) {
    char name[THREAD_NAME_SIZE];
    return live_thread_name(tid, name) && strcmp(name, our_thread_name) != 0;
}

/* While the main thread lives this takes no descriptor, whose number the program might expect. */
static bool program_threads_are_gone(void) {
    char first;
    struct listing tasks;
    if (readlink("/proc/self/exe", &first, 1) >= 0 || !listing_open(&tasks, "/proc/self/task"))
        return false;
    bool found = false;
    int tid;
    for (const char *entry; (entry = listing_next(&tasks));)
        found = found || (parse_count(entry, &tid) && is_program_thread(tid));
    return !found;
}

static void *run(void *argument) {
    struct background *background = argument;
    for (uint64_t checked = clock_ns();;) {
        uint32_t wakeups = atomic_load(&background->wakeups);
        if (atomic_load(&background->stopping))
            return NULL;
        futex_wait(&background->wakeups, wakeups, background->work(background->context));
        if (clock_ns() - checked < LAST_THREAD_CHECK_NS)
            continue;
        if (program_threads_are_gone())
            return NULL;
        checked = clock_ns();
    }
}

bool background_start(struct background *background) {
    struct signal_guard guard; /* the thread inherits its signal mask */
    signal_guard_begin(&guard);
    int failure = pthread_create(&background->thread, NULL, run, background);
    if (!failure)
        pthread_setname_np(background->thread, our_thread_name);
    signal_guard_end(&guard);
    if (failure)
        errno = failure;
    return !failure;
}

void background_wake(struct background *background) {
    atomic_fetch_add(&background->wakeups, 1);
    futex_wake(&background->wakeups);
}

void background_stop(struct background *background) {
    atomic_store(&background->stopping, true);
    background_wake(background);
    pthread_join(background->thread, NULL);
}
