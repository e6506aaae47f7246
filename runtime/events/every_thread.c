#include "events/every_thread.h"

#include "base/environment.h"
#include "base/listing.h"
#include "base/warn.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct tid_list {
    pid_t *tids;
    size_t count, capacity;
};

static bool add_tid(struct tid_list *list, pid_t tid) {
    if (list->count == list->capacity) {
        size_t capacity = list->capacity * 2 + 16;
        pid_t *tids = realloc(list->tids, capacity * sizeof *tids);
        if (!tids)
            return false;
        list->tids = tids;
        list->capacity = capacity;
    }
    list->tids[list->count++] = tid;
    return true;
}

static int by_value(const void *a, const void *b) {
    return *(const pid_t *)a - *(const pid_t *)b;
}

static void explain_listing(pid_t pid, int cause, perfregion_error *error) {
    if (cause == ENOENT) {
        error_set(error, PERFREGION_ERROR_NO_SUCH_TARGET, ESRCH,
                  "/proc shows no running process %d", pid);
        return;
    }
    bool no_room = cause == ENOMEM || cause == EMFILE || cause == ENFILE;
    error_set(error, no_room ? PERFREGION_ERROR_NO_ROOM : PERFREGION_ERROR_OTHER, cause,
              "cannot list the threads of process %d: %s%s", pid, errno_text(cause),
              cause == EMFILE ? "; raise the limit with 'ulimit -n'" : "");
}

static bool list_threads(const struct every_thread *job, struct tid_list *list,
                         perfregion_error *error) {
    char path[32] = "/proc/self/task";
    if (job->pid != getpid())
        snprintf(path, sizeof path, "/proc/%d/task", job->pid);
    struct listing threads;
    if (!listing_open(&threads, path)) {
        explain_listing(job->pid, errno, error);
        return false;
    }
    bool whole = true;
    list->count = 0;
    int tid;
    for (const char *name; (name = listing_next(&threads));)
        if (parse_count(name, &tid) && (!job->is_wanted || job->is_wanted(tid)))
            whole &= add_tid(list, tid);
    if (!whole || !list->count) {
        explain_listing(job->pid, whole ? ENOENT : ENOMEM, error);
        return false;
    }
    qsort(list->tids, list->count, sizeof *list->tids, by_value);
    return true;
}

static bool attempt(struct every_thread *job, struct tid_list *before, struct tid_list *after,
                    perfregion_error *error) {
    if (!list_threads(job, before, error) ||
        !job->attach(job->context, before->tids, before->count, error) ||
        !list_threads(job, after, error))
        return false;
    job->count = after->count;
    job->late = 0;
    for (size_t i = 0; i < after->count; i++)
        job->late +=
            !bsearch(&after->tids[i], before->tids, before->count, sizeof(pid_t), by_value);
    return true;
}

bool attach_to_every_thread(struct every_thread *job, perfregion_error *error) {
    struct tid_list before = {0}, after = {0};
    bool attached;
    for (int left = job->most_attempts;
         (attached = attempt(job, &before, &after, error)) && job->late && --left > 0;)
        job->detach(job->context);
    free(before.tids);
    free(after.tids);
    return attached;
}
