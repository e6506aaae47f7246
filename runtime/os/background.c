#include "os/background.h"

#include "os/clock.h"
#include "os/descriptor.h"
#include "os/environment.h"
#include "os/futex.h"
#include "os/shield.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

enum { LONELINESS_CHECK_NS = 100000000 };

static const char our_thread_name[] = "perfregion-ring";

/* "TID (NAME) STATE ...", where the name can hold anything. NULL for a zombie. */
static const char *live_thread_name(int tid, char *status, size_t size) {
    snprintf(status, size, "/proc/self/task/%d/stat", tid);
    char *name = read_small_file(status, status, size) ? strchr(status, '(') : NULL;
    char *end = name ? strrchr(name, ')') : NULL;
    if (!end || strncmp(end, ") Z", 3) == 0)
        return NULL;
    *end = '\0';
    return name + 1;
}

bool visit_program_threads(bool (*visit)(void *context, pid_t tid, const char *name),
                           void *context) {
    int tasks = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (tasks < 0)
        return false;
    bool going = true;
    _Alignas(struct dirent64) char entries[2048];
    for (long size; going && (size = syscall(SYS_getdents64, tasks, entries, sizeof entries)) > 0;)
        for (long at = 0; going && at < size; at += ((struct dirent64 *)&entries[at])->d_reclen) {
            char status[64];
            int tid;
            if (!parse_count(((struct dirent64 *)&entries[at])->d_name, &tid))
                continue;
            const char *name = live_thread_name(tid, status, sizeof status);
            going = !name || strcmp(name, our_thread_name) == 0 || visit(context, tid, name);
        }
    close(tasks);
    return going;
}

static bool stop_at_first(void *context, pid_t tid, const char *name) {
    (void)context, (void)tid, (void)name;
    return false;
}

/* While the main thread lives this takes no descriptor, whose number the program might expect. */
static bool program_threads_are_gone(void) {
    char first;
    return readlink("/proc/self/exe", &first, 1) < 0 && visit_program_threads(stop_at_first, NULL);
}

static void *run(void *argument) {
    struct background *background = argument;
    for (uint64_t checked = clock_ns();;) {
        uint32_t wakeups = atomic_load(&background->wakeups);
        if (atomic_load(&background->stopping))
            return NULL;
        futex_wait(&background->wakeups, wakeups, background->work(background->context));
        if (clock_ns() - checked < LONELINESS_CHECK_NS)
            continue;
        if (program_threads_are_gone())
            return NULL;
        checked = clock_ns();
    }
}

int background_start(struct background *background) {
    struct shield shield; /* the thread inherits its signal mask */
    shield_raise(&shield);
    int failure = pthread_create(&background->thread, NULL, run, background);
    if (!failure)
        pthread_setname_np(background->thread, our_thread_name);
    shield_lower(&shield);
    return failure;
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
