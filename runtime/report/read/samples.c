#include "report/read/samples.h"

#include "report/util/progress.h"
#include "report/util/units.h"

#include <errno.h>
#include <string.h>

struct profile_thread *sampled_thread(const struct profile *profile, uint64_t process_nonce,
                                      uint32_t index) {
    const struct profile_process *process =
        map_get(&profile->processes_by_nonce, &process_nonce, sizeof process_nonce);
    return process ? process_thread(process, index) : NULL;
}

bool scan_samples(struct profile *profile, const char *task, record_visitor *visit, void *context,
                  perfregion_error *error) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < profile->files.count; i++)
        bytes += profile->files.items[i].has_samples ? profile->files.items[i].size : 0;
    progress_begin(profile->progress, task, bytes);
    bool read = true;
    for (size_t i = 0; read && i < profile->files.count; i++)
        if (profile->files.items[i].has_samples)
            read = profile_scan(profile, &profile->files.items[i], visit, context, error);
    progress_end(profile->progress);
    return read;
}

static void count(struct profile *profile, const struct sample_label *label, uint64_t samples) {
    if (!label->node) /* in no region, for those that may be switched off */
        return;
    struct profile_thread *thread = sampled_thread(profile, label->process_nonce, label->thread);
    const struct node_place place =
        thread ? thread_place(thread, label->node) : (struct node_place){0};
    uint64_t *total = place.running ? &place.running->self_samples
                                    : &profile->sampling.losses[SAMPLE_LOSS_SAMPLES];
    *total = add_capped(*total, samples);
    if (place.deepest)
        place.deepest->samples = add_capped(place.deepest->samples, samples);
}

static void take_thread(struct profile *profile, const struct sampled_thread_record *record) {
    struct sampling *sampling = &profile->sampling;
    struct profile_thread *thread = sampled_thread(profile, record->process_nonce, record->thread);
    const char *refusal;
    if (!thread || !record_strings(&record->header, &refusal, 1))
        return;
    if (*refusal && !sampling->refusal)
        sampling->refusal = pool_string(&profile->pool, refusal);
    if (*refusal)
        return;
    thread->sample_period_ns = record->period_ns;
    sampling->user_only |= record->user_only != 0;
    sampling->periods_differ |= sampling->period_ns && sampling->period_ns != record->period_ns;
    sampling->period_ns = record->period_ns;
}

static void take_preemption(struct profile *profile, const struct preemption_record *record) {
    struct profile_thread *thread = sampled_thread(profile, record->process_nonce, record->thread);
    if (!thread)
        return;
    thread->watched_cpu_ns += (double)record->cpu_ns;
    thread->preempted_ns += (double)record->preempted_ns;
}

static void take_build_id(struct profile *profile, const struct file_identity *identity) {
    if (identity->build_id_size <= SAMPLE_MAX_BUILD_ID)
        map_put(&profile->pool, &profile->identities_by_status, identity, FILE_STATUS_SIZE,
                pool_copy(&profile->pool, identity, sizeof *identity));
}

static void take_waits_end(struct sampling *sampling, const struct waits_end_record *record) {
    sampling->has_waits = true;
    sampling->was_denied_looks |= record->was_denied != 0;
    if (record->shortest_kept_ns > sampling->shortest_kept_sleep_ns)
        sampling->shortest_kept_sleep_ns = record->shortest_kept_ns;
}

static bool take_record(void *context, const struct record_header *record) {
    struct profile *profile = context;
    const struct raw_sample_record *sample = RECORD_AS(struct raw_sample_record, record);
    const struct stack_record *stack = RECORD_AS(struct stack_record, record);
    if (record->type == RECORD_SAMPLED_THREAD && RECORD_AS(struct sampled_thread_record, record))
        take_thread(profile, (const void *)record);
    else if (record->type == RECORD_RAW_SAMPLE && sample)
        count(profile, &sample->label, 1);
    else if (record->type == RECORD_STACK && stack)
        count(profile, &stack->label, stack->count);
    else if (record->type == RECORD_PREEMPTION && record_is_whole(record))
        take_preemption(profile, (const void *)record);
    else if (record->type == RECORD_BUILD_ID && record_is_whole(record))
        take_build_id(profile, &((const struct build_id_record *)record)->identity);
    else if (record->type == RECORD_WAITS_END && record_is_whole(record))
        take_waits_end(&profile->sampling, (const void *)record);
    else if (record->type == RECORD_WAIT && record_is_whole(record))
        profile->sampling.stuck_threads +=
            (((const struct wait_record *)record)->flags & WAIT_STUCK) != 0;
    else
        sampling_add_losses(&profile->sampling, record);
    return true;
}

static void weigh_thread(struct profile *profile, const struct profile_thread *thread) {
    struct sampling *sampling = &profile->sampling;
    sampling->threads++;
    sampling->unsampled_threads += !thread->sample_period_ns;
    const struct counter *clock =
        thread->sample_period_ns ? thread_cpu_clock(profile, thread) : NULL;
    for (size_t i = 0; clock && i < thread->nodes.count; i++) {
        const struct profile_node *node = thread->nodes.items[i];
        uint64_t cpu_ns;
        if (!node->parent && counter_value(clock, node->slots, node->slot_count, &cpu_ns))
            sampling->cpu_ns += (double)cpu_ns;
        sampling->sampled_ns += (double)node->self_samples * thread->sample_period_ns;
    }
    sampling->cpu_ns -= clock ? (double)thread->helper_ns : 0;
}

void count_samples(struct profile *profile) {
    for (size_t i = 0; i < profile->processes.count; i++) {
        struct profile_process *process = profile->processes.items[i];
        if (process->flags & (PROCESS_SAMPLED | PROCESS_BUDGETED))
            map_put(&profile->pool, &profile->processes_by_nonce, &process->files->process_nonce,
                    sizeof process->files->process_nonce, process);
    }
    /* A file that can no longer be read leaves its threads unsampled, which is reported. */
    scan_samples(profile, "Counting samples", take_record, profile, NULL);
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct profile_process *process = profile->processes.items[i];
        for (size_t k = 0; process->flags & PROCESS_SAMPLED && k < process->threads.count; k++)
            if (process->threads.items[k]->nodes.count)
                weigh_thread(profile, process->threads.items[k]);
    }
    if (profile->live.is_written && !profile->sampling.refusal)
        profile->sampling.refusal = "they are stored only when the run ends";
}
