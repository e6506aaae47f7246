/* Runs the real hooks on a tree and a trace chunk that are then thrown away. */
#include "core/overhead.h"

#include "core/edges.h"

enum { BATCHES = 6, CALLS_PER_BATCH = 32 };

struct stage {
    struct thread_record thread;
    struct node_record record;
    uint64_t slots[FORMAT_MAX_SLOTS];
    uint64_t counts[HISTOGRAM_BUCKETS];
    char trace[sizeof(struct chunk) * 2 + CALLS_PER_BATCH * (sizeof(struct trace_event) +
                                                             FORMAT_MAX_SLOTS * sizeof(uint64_t))];
};

static struct chunk *trace_of(struct stage *stage) {
    const size_t alignment = _Alignof(struct chunk);
    struct chunk *chunk = (struct chunk *)(stage->trace + -(uintptr_t)stage->trace % alignment);
    chunk->capacity = sizeof stage->trace - 2 * sizeof *chunk;
    return chunk;
}

static __attribute__((noinline)) void empty_region(struct perfregion_site *site) {
    edge_exit(edge_enter(site, __builtin_dwarf_cfa()));
}

static uint64_t fastest_batch(struct thread *thread, uint32_t region) {
    struct perfregion_site site = {.runtime_word = region};
    uint64_t fastest = UINT64_MAX;
    thread_release(thread);
    for (int batch = 0; batch < BATCHES; batch++) {
        thread->trace->used = 0;
        uint64_t start = clock_ticks();
        for (int call = 0; call < CALLS_PER_BATCH; call++)
            empty_region(&site);
        uint64_t ticks = clock_ticks() - start;
        if (ticks < fastest)
            fastest = ticks;
    }
    thread_claim(thread);
    return fastest;
}

static bool set_stage(struct thread *thread, uint32_t region) {
    struct thread_statistics *statistics = &thread->statistics;
    if (!statistics_start(statistics, thread->record))
        return false;
    struct stage *stage = slab_take(&statistics->memory, sizeof *stage);
    struct node *node =
        stage ? statistics_add_node(statistics, statistics->root, region, &stage->record) : NULL;
    if (!node)
        return false;
    node->id = 0; /* the sampler drops what it takes here */
    for (size_t octave = 0; octave < HISTOGRAM_OCTAVES; octave++)
        node->octaves[octave] = stage->counts;
    statistics_add_branch(statistics, statistics->root, region, node);
    statistics->thread = &stage->thread;
    thread->top->path = statistics->root;
    thread->trace = trace_of(stage);
    return true;
}

void overhead_measure(struct thread *thread) {
    const uint32_t region = 1;
    /* The in-process trace would record these calls. */
    if (!(thread->modes & MODE_STATISTICS) || thread->record->index != 1 ||
        (process.modes & MODE_LIVE_TRACE))
        return;
    const struct thread_statistics statistics = thread->statistics;
    const unsigned modes = thread->modes;
    thread->modes &= ~MODE_GATE;
    if (set_stage(thread, region)) {
        process.record->overhead_ticks = fastest_batch(thread, region);
        process.record->overhead_calls = CALLS_PER_BATCH;
    }
    statistics_stop(&thread->statistics);
    thread->statistics = statistics;
    thread->top->path = statistics.root;
    thread->top[1].node = NULL;
    thread->trace = NULL;
    thread->modes = modes;
}
