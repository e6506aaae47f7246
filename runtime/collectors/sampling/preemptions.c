#include "collectors/sampling/launcher/preemptions.h"

#include "collectors/sampling/launcher/sleeper.h"

enum { LEAST_STEP = 4, STEP_PART = 16 };

/* The scheduler has one sum for all waits for a CPU, so those after a sleep are taken out by their
 * number. */
static uint64_t preempted_ns_between(const struct preemptions *then,
                                     const struct preemptions *now) {
    const uint64_t turns = now->turns - then->turns, sleeps = now->sleeps - then->sleeps;
    return turns > sleeps ? (now->queued_ns - then->queued_ns) / turns * (turns - sleeps) : 0;
}

static void look_at(struct recorded_thread *thread, struct record_sink sink) {
    struct schedule_counts counts;
    struct preemptions now = {.seen_at_samples = thread->samples};
    if (sleeper_read_counts(thread, &counts) && sleeper_count_sleeps(thread, &now.sleeps)) {
        now.cpu_ns = counts.cpu_ns;
        now.queued_ns = counts.queued_ns;
        now.turns = counts.turns;
    }
    const struct preemptions then = thread->preemptions;
    thread->preemptions = now;
    if (!then.cpu_ns || now.cpu_ns < then.cpu_ns)
        return;
    const struct preemption_record record = {
        sample_record_header(RECORD_PREEMPTION, sizeof record, 0), thread->label.process_nonce,
        thread->label.thread, .cpu_ns = now.cpu_ns - then.cpu_ns,
        .preempted_ns = preempted_ns_between(&then, &now)};
    sink.take(sink.context, &record.header);
}

void preemptions_look(struct recorder *recorder) {
    for (struct recorded_thread *thread = recorder->threads; thread; thread = thread->next) {
        const uint64_t seen = thread->preemptions.seen_at_samples;
        if (thread->keeps_all && !thread->ended_at &&
            thread->samples >= seen + seen / STEP_PART + LEAST_STEP)
            look_at(thread, recorder->sink);
    }
}
