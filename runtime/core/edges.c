#include "core/edges.h"

#include "collect/trace.h"
#include "core/copies.h"
#include "core/detour.h"
#include "core/jumps.h"
#include "core/live_trace.h"
#include "core/profile.h"
#include "core/storage.h"
#include "core/tokens.h"

/* Called with constant `modes`, these leave only the code of those collectors. */
#define SPECIALISED static inline __attribute__((always_inline))
#define SLOW static __attribute__((noinline, cold))

SPECIALISED void open_call(struct thread *thread, struct frame *frame, struct node *node,
                           unsigned modes) {
    bool outermost = node->parent == frame->path;
    frame->node = node;
    frame->resumes = thread->statistics.running;
    frame->detour_ticks = thread->detour_ticks;
    node->record->calls++;
    if (LIKELY(outermost)) {
        frame->path = node;
        node->record->outermost_calls++;
    } else if (!(modes & MODE_TRACE)) {
        frame->modes = modes &= ~MODE_COUNTERS;
    }
    uint64_t now = modes & MODE_COUNTERS
                       ? counters_read_at_entry(&thread->counters, frame->readings)
                       : clock_ticks();
    frame->start = now;
    if (modes & MODE_SAMPLE)
        sampler_edge(&thread->sampler, frame->path->id, now);
    if (LIKELY(outermost))
        node->record->open_since = now;
    statistics_switch(&thread->statistics, node, now);
}

/* The frame counts only once it is whole, since a signal handler can jump out at any point. */
SPECIALISED uint64_t push(struct thread *thread, uint32_t region, uintptr_t cfa, uintptr_t pc,
                          struct node *node, unsigned modes) {
    struct frame *parent = thread->top, *frame = parent + 1;
    uint64_t token = frame->token = ++thread->last_token;
    frame->region = region;
    frame->modes = modes;
    frame->path = parent->path;
    frame->origin = jumps_origin(parent, cfa, pc);
    if ((modes & MODE_GATE) && parent == thread->frames)
        gate_enter(&thread->gate);
    if (modes & MODE_STATISTICS)
        open_call(thread, frame, node, modes);
    else if (modes & MODE_LIVE_TRACE)
        frame->start = clock_ticks();
    atomic_signal_fence(memory_order_seq_cst);
    thread->top = frame;
    thread_release(thread);
    return token;
}

static __attribute__((noinline)) uint64_t push_any(struct thread *thread, uint32_t region,
                                                   uintptr_t cfa, uintptr_t pc, struct node *node,
                                                   unsigned modes) {
    return push(thread, region, cfa, pc, node, modes);
}

/* What closing a call could not do without more memory. */
enum chore { CHORE_OCTAVE = 1, CHORE_TRACE = 2, CHORE_LIVE_TRACE = 4 };

static inline struct trace_event event_of(const struct frame *frame, uint64_t now, bool abandoned) {
    return (struct trace_event){frame->start, now, frame->region, abandoned ? TRACE_ABANDONED : 0};
}

static inline uint64_t duration_of(const struct thread *thread, const struct frame *frame,
                                   uint64_t now) {
    return ticks_between(frame->start + (thread->detour_ticks - frame->detour_ticks), now);
}

SLOW void do_chores(struct thread *thread, unsigned chores, uint64_t now, bool abandoned) {
    const struct frame *frame = thread->top + 1;
    struct trace_event event = event_of(frame, now, abandoned);
    uint64_t duration = duration_of(thread, frame, now);
    unsigned untraced = chores & (CHORE_TRACE | CHORE_LIVE_TRACE);
    if (!storage_may_have_room())
        chores &= ~CHORE_TRACE;
    if (!live_trace_may_have_room(thread))
        chores &= ~CHORE_LIVE_TRACE;
    if (chores) {
        struct detour detour;
        detour_begin(&detour, thread);
        if ((chores & CHORE_OCTAVE) && !profile_add_octave(thread, frame->node, duration))
            process_count_loss(LOSS_NO_MEMORY);
        if ((chores & CHORE_TRACE) && profile_renew_trace(thread) &&
            trace_append(thread->trace, event, thread->slots, process.slot_count))
            untraced &= ~CHORE_TRACE;
        if ((chores & CHORE_LIVE_TRACE) && live_trace_renew(thread) &&
            trace_append(thread->live_trace, event, NULL, 0))
            untraced &= ~CHORE_LIVE_TRACE;
        detour_end(&detour);
    }
    if (untraced & CHORE_TRACE)
        thread->record->lost_trace_events++;
    if (untraced & CHORE_LIVE_TRACE)
        live_trace_count_loss();
}

SPECIALISED unsigned close_call(struct thread *thread, const struct frame *frame, uint64_t now,
                                bool abandoned, unsigned modes) {
    struct node *node = frame->node;
    struct node_record *record = node->record;
    const uint32_t slot_count = modes & MODE_COUNTERS ? process.slot_count : 0;
    unsigned chores = 0;
    if (modes & MODE_SAMPLE)
        sampler_edge(&thread->sampler, frame[-1].path->id, now);
    statistics_switch(&thread->statistics, frame->resumes, now);
    for (uint32_t slot = 0; slot < slot_count; slot++)
        thread->slots[slot] -= frame->readings[slot];
    if (LIKELY(frame->path != frame[-1].path)) {
        uint64_t duration = duration_of(thread, frame, now);
        statistics_close_outermost(record, duration);
        for (uint32_t slot = 0; slot < slot_count; slot++)
            node_slots(record)[slot] += thread->slots[slot];
        if (!statistics_count_duration(node, duration))
            chores |= CHORE_OCTAVE;
    }
    record->returns += !abandoned;
    if ((modes & MODE_TRACE) &&
        !trace_append(thread->trace, event_of(frame, now, abandoned), thread->slots, slot_count))
        chores |= CHORE_TRACE;
    return chores;
}

SPECIALISED void pop(struct thread *thread, bool abandoned, unsigned modes) {
    struct frame *frame = thread->top;
    uint64_t now = 0;
    if (modes & MODE_COUNTERS)
        now = counters_read_at_exit(&thread->counters, thread->slots);
    else if (modes & (MODE_STATISTICS | MODE_LIVE_TRACE))
        now = clock_ticks();
    thread->top = frame - 1;
    atomic_signal_fence(memory_order_seq_cst);

    unsigned chores =
        modes & MODE_STATISTICS ? close_call(thread, frame, now, abandoned, modes) : 0;
    if ((modes & MODE_LIVE_TRACE) && (thread_modes(thread) & MODE_LIVE_TRACE) &&
        !trace_append(thread->live_trace, event_of(frame, now, abandoned), NULL, 0))
        chores |= CHORE_LIVE_TRACE;
    if ((modes & MODE_GATE) && frame - 1 == thread->frames)
        gate_leave(&thread->gate);
    if (UNLIKELY(chores))
        do_chores(thread, chores, now, abandoned);
}

static __attribute__((noinline)) void pop_any(struct thread *thread, bool abandoned) {
    pop(thread, abandoned, thread->top->modes);
}

void edge_abandon(struct thread *thread) {
    pop_any(thread, true);
}

/* NULL, with the loss counted, if the call can have no node. */
static struct node *find_node(struct thread *thread, uint32_t region) {
    struct node *path = thread->top->path;
    struct node *node = statistics_follow(&thread->statistics, path, region);
    if (node)
        return node;
    enum process_loss loss = LOSS_NO_MEMORY;
    bool is_new = !statistics_find_ancestor(path, region);
    if (region == REGION_UNRECORDED) {
        loss = regions_are_full() ? LOSS_TOO_MANY_REGIONS : LOSS_NO_MEMORY;
    } else if (is_new && path->depth >= FORMAT_MAX_PATH_DEPTH) {
        loss = LOSS_TOO_DEEP;
    } else if (is_new && thread->statistics.node_count >= FORMAT_MAX_NODES) {
        loss = LOSS_TOO_MANY_NODES;
    } else {
        struct detour detour;
        detour_begin(&detour, thread);
        /* A signal handler may have got here first. */
        if (!statistics_follow(&thread->statistics, path, region))
            profile_add_branch(thread, path, region);
        detour_end(&detour);
        node = statistics_follow(&thread->statistics, thread->top->path, region);
    }
    if (!node)
        process_count_loss(loss);
    return node;
}

/* `node` is an open one, or NULL. */
static uint64_t enter_without_frame(struct thread *thread, struct node *node) {
    struct frameless_call call = {.depth = (uint32_t)thread_depth(thread)};
    if (node) {
        call.region = node->record->region;
        call.resumes = thread->statistics.running->record->region;
        node->record->calls++;
        statistics_switch(&thread->statistics, node, clock_ticks());
    }
    thread_release(thread);
    return token_of_frameless_call(thread->last_token, call);
}

static bool exit_without_frame(struct thread *thread, struct frameless_call call) {
    if (call.depth > thread_depth(thread))
        return false;
    while (thread_depth(thread) > call.depth)
        edge_abandon(thread);
    if (!call.region)
        return true;
    struct node *node = statistics_find_ancestor(thread->top->path, call.region);
    struct node *resumes = statistics_find_ancestor(thread->top->path, call.resumes);
    if (!node || !resumes || node->record->returns == node->record->calls)
        return false;
    node->record->returns++;
    statistics_switch(&thread->statistics, resumes, clock_ticks());
    return true;
}

/* Everything that is rare: a new path, a deeper stack, a limit, frames left by a longjmp. */
static __attribute__((noinline)) uint64_t enter_carefully(struct thread *thread, uint32_t region,
                                                          uintptr_t cfa, uintptr_t pc) {
    if (jumps_may_have_left(thread->top, cfa))
        jumps_close_dead_frames(thread, cfa, pc);
    if (thread_depth(thread) + 1 == thread->touched_frames && thread->touched_frames < MAX_FRAMES) {
        struct detour detour;
        detour_begin(&detour, thread);
        thread_touch_frames(thread);
        detour_end(&detour);
    }
    const unsigned wanted = thread_modes(thread);
    struct node *node = wanted & MODE_STATISTICS ? find_node(thread, region) : NULL;
    if (thread->unrecorded)
        process_count_loss(LOSS_NO_MEMORY);
    if (thread_depth(thread) + 1 >= FRAMES_FOR_ANY_CALL &&
        (!node || node->parent != thread->top->path)) {
        if (node && (wanted & MODE_TRACE))
            thread->record->lost_trace_events++;
        if (wanted & MODE_LIVE_TRACE)
            live_trace_count_loss();
        return enter_without_frame(thread, node);
    }
    unsigned modes = region == REGION_UNRECORDED ? wanted & MODE_GATE
                     : node                      ? wanted
                                                 : wanted & ~MODES_OF_PROFILE;
    if (wanted & ~modes & MODE_LIVE_TRACE)
        live_trace_count_loss();
    return push_any(thread, region, cfa, pc, node, modes);
}

/* The common sets of collectors get code of their own, in functions that are only jumped to, so
 * that each saves no more registers than it needs. */
#define DEFINE_EDGES(name, modes)                                                                  \
    static __attribute__((noinline)) uint64_t enter_##name(                                        \
        struct thread *thread, uint32_t region, uintptr_t cfa, uintptr_t pc, struct node *node) {  \
        return push(thread, region, cfa, pc, node, modes);                                         \
    }                                                                                              \
    static __attribute__((noinline)) void exit_##name(struct thread *thread) {                     \
        pop(thread, false, modes);                                                                 \
        thread_release(thread);                                                                    \
    }

enum {
    TIMED = MODE_STATISTICS,
    TRACED = MODE_STATISTICS | MODE_TRACE,
    COUNTED = MODE_STATISTICS | MODE_COUNTERS
};

DEFINE_EDGES(timed, TIMED)
DEFINE_EDGES(traced, TRACED)
DEFINE_EDGES(counted, COUNTED)

SPECIALISED uint64_t enter(struct thread *thread, uint32_t region, uintptr_t cfa, uintptr_t pc) {
    const struct frame *top = thread->top;
    const unsigned modes = thread_modes(thread);
    if (UNLIKELY(top >= thread->last_easy || jumps_may_have_left(top, cfa)))
        return enter_carefully(thread, region, cfa, pc);
    if (modes == MODE_GATE && top != thread->frames)
        return push(thread, region, cfa, pc, NULL, 0);
    if (!(modes & MODE_STATISTICS))
        return thread->unrecorded ? enter_carefully(thread, region, cfa, pc)
                                  : push_any(thread, region, cfa, pc, NULL, modes);
    struct node *node = statistics_follow(&thread->statistics, top->path, region);
    if (UNLIKELY(!node))
        return enter_carefully(thread, region, cfa, pc);
    if (modes == TIMED)
        return enter_timed(thread, region, cfa, pc, node);
    if (modes == TRACED)
        return enter_traced(thread, region, cfa, pc, node);
    if (modes == COUNTED)
        return enter_counted(thread, region, cfa, pc, node);
    return push_any(thread, region, cfa, pc, node, modes);
}

static void count_unentered(enum process_loss loss) {
    /* Inside another region, perf is on already. */
    if (process.modes == MODE_GATE && thread_exists() && thread_depth(this_thread.thread) > 0)
        return;
    process_count_loss(loss);
    if (process.modes & MODE_LIVE_TRACE)
        live_trace_count_loss();
}

/* Finds out which region it is, and gives the thread its state, before the entry proper.
 * There is a site, or else a name. */
static uint64_t prepare_and_enter(struct perfregion_site *site, const char *name, uintptr_t cfa,
                                  uintptr_t pc, uintptr_t stack) {
    uint32_t region =
        site ? __atomic_load_n(&site->runtime_word, __ATOMIC_RELAXED) : regions_find_name(name);
    if (region == REGION_SKIPPED)
        return 0;
    struct thread *thread = jumps_claim(stack);
    if (!thread && thread_exists()) {
        count_unentered(LOSS_IN_SIGNAL_HANDLER);
        return 0;
    }
    if (region == REGION_UNKNOWN) {
        struct detour detour;
        detour_begin(&detour, thread);
        region = site ? regions_add_site(site) : regions_add_name(name);
        detour_end(&detour);
    }
    if (region == REGION_SKIPPED) {
        if (thread)
            thread_release(thread);
        return 0;
    }
    if (!thread && !this_thread.ended) {
        thread_start();
        thread = jumps_claim(stack);
    }
    if (!thread) {
        count_unentered(this_thread.ended ? LOSS_THREAD_ENDING : LOSS_NO_MEMORY);
        return 0;
    }
    if (!cfa)
        jumps_close_below(thread, stack);
    return enter_carefully(thread, region, cfa, pc);
}

static __attribute__((noinline)) uint64_t enter_site_slowly(struct perfregion_site *site, void *cfa,
                                                            void *pc) {
    if (__atomic_load_n(&site->runtime_word, __ATOMIC_RELAXED) == REGION_SKIPPED ||
        !process_prepare())
        return 0;
    const struct entry_points *leader = copies_leader();
    if (leader)
        return leader->enter_site(site, cfa, pc);
    return process.modes ? prepare_and_enter(site, NULL, (uintptr_t)cfa, (uintptr_t)pc,
                                             (uintptr_t)__builtin_dwarf_cfa())
                         : 0;
}

SPECIALISED uint64_t enter_site(struct perfregion_site *site, void *cfa, void *pc) {
    struct thread *thread = this_thread.thread;
    uint32_t region = __atomic_load_n(&site->runtime_word, __ATOMIC_RELAXED);
    if (UNLIKELY(!thread_exists() || thread->busy || region - 1 >= FORMAT_MAX_REGIONS))
        return enter_site_slowly(site, cfa, pc);
    thread_claim(thread);
    return enter(thread, region, (uintptr_t)cfa, (uintptr_t)pc);
}

uint64_t edge_enter_site(struct perfregion_site *site, void *cfa, void *pc) {
    return enter_site(site, cfa, pc);
}

uint64_t perfregion_enter_v1(struct perfregion_site *site, void *frame) {
    return enter_site(site, frame, __builtin_return_address(0));
}

uint64_t edge_enter_name(const char *name, void *stack) {
    if (!process_prepare())
        return 0;
    const struct entry_points *leader = copies_leader();
    if (leader)
        return leader->enter_name(name, stack);
    return process.modes ? prepare_and_enter(NULL, name, 0, 0, (uintptr_t)stack) : 0;
}

/* Closes the call with this token, and those above it. False if there is none. */
static bool unwind_to(struct thread *thread, uint64_t token) {
    struct frameless_call call;
    if (token_is_frameless(token, thread->last_token, &call))
        return exit_without_frame(thread, call);
    const struct frame *frame = thread->top;
    while (frame->token > token)
        frame--;
    if (frame->token != token)
        return false;
    jumps_close_since(thread, token);
    pop_any(thread, false);
    return true;
}

static __attribute__((noinline)) void exit_slowly(uint64_t token) {
    if (!token || !process_prepare())
        return;
    const struct entry_points *leader = copies_leader();
    if (leader) {
        leader->exit(token);
        return;
    }
    struct thread *thread = jumps_claim((uintptr_t)__builtin_dwarf_cfa());
    bool closed = thread && unwind_to(thread, token);
    if (thread)
        thread_release(thread);
    if (!closed && process.modes && !threads_inherited_token(token))
        process_count_loss(LOSS_BAD_TOKENS);
}

static __attribute__((noinline)) void exit_any(struct thread *thread) {
    pop_any(thread, false);
    thread_release(thread);
}

void edge_exit(uint64_t token) {
    struct thread *thread = this_thread.thread;
    if (UNLIKELY(!thread_exists() || thread->busy || thread->top->token != token || !token)) {
        exit_slowly(token);
        return;
    }
    thread_claim(thread);
    const unsigned modes = thread->top->modes;
    if (modes == 0) {
        pop(thread, false, 0);
        thread_release(thread);
    } else if (modes == TIMED) {
        exit_timed(thread);
    } else if (modes == TRACED) {
        exit_traced(thread);
    } else if (modes == COUNTED) {
        exit_counted(thread);
    } else {
        exit_any(thread);
    }
}

void perfregion_exit_v1(uint64_t token) __attribute__((alias("edge_exit")));
void perfregion_end(perfregion_token token) __attribute__((alias("edge_exit")));
