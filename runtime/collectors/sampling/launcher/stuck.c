#include "collectors/sampling/launcher/stuck.h"

#include "base/environment.h"
#include "base/listing.h"

#include <stdio.h>

void stuck_watch(idle_thread_list *threads, struct pool *pool, pid_t pid) {
    char path[32];
    struct listing listing;
    struct recorded_thread thread = {.pid = pid};
    struct idle_thread idle = {pid, .since_ns = clock_ns()};
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    if (listing_open(&listing, path))
        for (const char *name; (name = listing_next(&listing));)
            if (parse_count(name, &thread.tid) && sleeper_read_counts(&thread, &idle.counts)) {
                idle.tid = thread.tid;
                (void)ARRAY_TRY_PUSH(pool, *threads, idle, NULL);
            }
}

static bool has_not_run(const struct recorded_thread *thread, const struct idle_thread *idle) {
    struct schedule_counts counts;
    return sleeper_read_counts(thread, &counts) && counts.turns == idle->counts.turns &&
           counts.cpu_ns == idle->counts.cpu_ns;
}

void stuck_enter(const idle_thread_list *threads, struct wait_ledger *ledger,
                 struct unwinder *unwinder, struct recorder *recorder) {
    static struct sleeper_sample sample;
    pid_t mapped = 0;
    for (size_t i = 0; i < threads->count; i++) {
        const struct idle_thread *idle = &threads->items[i];
        const struct recorded_thread thread = {.pid = idle->pid,
                                               .tid = idle->tid,
                                               .stack_top = UINT64_MAX,
                                               .label.process_nonce =
                                                   unwinder_process_of(unwinder, idle->pid)};
        if (!has_not_run(&thread, idle) || !sleeper_sample(&thread, 0, &sample))
            continue;
        if (!thread.label.process_nonce && mapped != idle->pid)
            mappings_snapshot(&recorder->mappings, 0, idle->pid, idle->tid, recorder->sink);
        mapped = idle->pid;
        struct wait_sight sight;
        wait_sight_take(&sight, unwinder, recorder, &thread, &sample);
        sight.record.flags = WAIT_STUCK | WAIT_UNENDED;
        sight.record.pid = idle->pid;
        sight.record.tid = idle->tid;
        if (has_not_run(&thread, idle))
            ledger_add_sleep(ledger, ledger_entry(ledger, &sight), idle->since_ns,
                             clock_ns() - idle->since_ns, &(struct call_tag){""});
    }
}
