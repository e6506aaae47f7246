#include "collectors/sampling/preemptions.h"

#include "base/descriptor.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { LEAST_STEP = 4, STEP_PART = 16 };

static bool read_counts(struct recorder *recorder, const struct recorded_thread *thread,
                        struct wait_counts *counts) {
    static const char label[] = "\nvoluntary_ctxt_switches:";
    char *text = recorder->mappings.lines;
    const char *line =
        read_task_file(thread->pid, thread->tid, "status", text, sizeof recorder->mappings.lines)
            ? strstr(text, label)
            : NULL;
    if (!line)
        return false;
    counts->sleeps = strtol(line + strlen(label), NULL, 10);
    return schedule_read(thread->pid, thread->tid, &counts->schedule);
}

/* The scheduler has one sum for all waits for a CPU, so those after a sleep are taken out by their
 * number. */
static void emit_between(const struct recorded_thread *thread, struct wait_counts then,
                         struct wait_counts now, struct record_sink sink) {
    const uint64_t turns = now.schedule.turns - then.schedule.turns;
    const uint64_t sleeps = (uint64_t)(now.sleeps - then.sleeps);
    const uint64_t queued_ns = now.schedule.queued_ns - then.schedule.queued_ns;
    const struct preemption_record record = {
        sample_record_header(RECORD_PREEMPTION, sizeof record, 0), thread->label.process_nonce,
        thread->label.thread, .cpu_ns = now.schedule.cpu_ns - then.schedule.cpu_ns,
        .preempted_ns = turns > sleeps ? queued_ns / turns * (turns - sleeps) : 0};
    if (now.schedule.cpu_ns > then.schedule.cpu_ns)
        sink.take(sink.context, &record.header);
}

void preemptions_look(struct recorder *recorder) {
    for (struct recorded_thread *thread = recorder->threads; thread; thread = thread->next) {
        const uint64_t seen = thread->samples_at_look;
        if (!thread->keeps_all || thread->ended_at ||
            thread->samples < seen + seen / STEP_PART + LEAST_STEP)
            continue;
        thread->samples_at_look = thread->samples;
        struct wait_counts now;
        if (!read_counts(recorder, thread, &now))
            continue;
        if (thread->waits_at_look.schedule.cpu_ns)
            emit_between(thread, thread->waits_at_look, now, recorder->sink);
        thread->waits_at_look = now;
    }
}

void preemptions_note_own(struct edge_log *log) {
    struct rusage usage;
    if (getrusage(RUSAGE_THREAD, &usage) == 0 && usage.ru_nivcsw &&
        schedule_read_own(-1, &log->waits_at_end.schedule))
        log->waits_at_end.sleeps = usage.ru_nvcsw;
}

void preemptions_emit_noted(const struct recorded_thread *thread, struct record_sink sink) {
    emit_between(thread, (struct wait_counts){0}, thread->log->waits_at_end, sink);
}

void preemptions_emit_all(struct recorder *recorder) {
    for (struct recorded_thread *thread = recorder->threads; thread; thread = thread->next) {
        struct wait_counts now;
        if (thread->keeps_all && read_counts(recorder, thread, &now))
            emit_between(thread, (struct wait_counts){0}, now, recorder->sink);
    }
}
