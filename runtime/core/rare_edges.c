/* Entries and exits that the hot path cannot deal with. */
#include "core/copies.h"
#include "core/edges.h"
#include "core/frames.h"
#include "core/live_trace.h"
#include "core/profile.h"
#include "core/slow_path.h"
#include "core/tokens.h"
#include "storage/storage.h"

void frame_do_chores(struct thread *thread, unsigned chores, uint64_t now, bool abandoned) {
    const struct frame *frame = thread->top + 1;
    struct trace_event event = frame_event(frame, now, abandoned);
    unsigned untraced = chores & (CHORE_TRACE | CHORE_LIVE_TRACE);
    if (!storage_may_have_room())
        chores &= ~CHORE_TRACE;
    if (!live_trace_may_have_room(thread))
        chores &= ~CHORE_LIVE_TRACE;
    if (chores) {
        struct slow_path slow;
        slow_path_begin(&slow, thread);
        if ((chores & CHORE_OCTAVE) &&
            !profile_add_octave(thread, frame->node, node_duration(frame->node, now)))
            process_count_loss(LOSS_NO_MEMORY);
        if ((chores & CHORE_TRACE) && profile_renew_trace(thread) &&
            trace_append(thread->trace, event, thread->slots, process.slot_count))
            untraced &= ~CHORE_TRACE;
        if ((chores & CHORE_LIVE_TRACE) && live_trace_renew(thread) &&
            trace_append(thread->live_trace, event, NULL, 0))
            untraced &= ~CHORE_LIVE_TRACE;
        slow_path_end(&slow);
    }
    if (untraced & CHORE_TRACE)
        thread->record->lost_trace_events++;
    if (untraced & CHORE_LIVE_TRACE)
        live_trace_count_loss();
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
        struct slow_path slow;
        slow_path_begin(&slow, thread);
        /* A signal handler may have got here first. */
        if (!statistics_follow(&thread->statistics, path, region))
            profile_add_branch(thread, path, region);
        slow_path_end(&slow);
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
        call.resumes = thread->statistics.running->region;
        node->record->calls++;
        statistics_switch(&thread->statistics, node->record, clock_ticks());
    }
    thread_release(thread);
    return token_of_frameless_call(thread->last_token, call);
}

static bool exit_without_frame(struct thread *thread, struct frameless_call call) {
    if (call.depth > thread_depth(thread))
        return false;
    while (thread_depth(thread) > call.depth)
        frame_pop_any(thread, true);
    if (!call.region)
        return true;
    struct node *node = statistics_find_ancestor(thread->top->path, call.region);
    struct node *resumes = statistics_find_ancestor(thread->top->path, call.resumes);
    if (!node || !resumes || node->record->returns == node->record->calls)
        return false;
    node->record->returns++;
    statistics_switch(&thread->statistics, resumes->record, clock_ticks());
    return true;
}

uint64_t edge_enter_carefully(struct thread *thread, uint32_t region, uintptr_t cfa, uintptr_t pc) {
    if (jumps_may_have_left(thread->top, cfa))
        jumps_close_dead_frames(thread, cfa, pc);
    if (thread_depth(thread) + 1 == thread->touched_frames && thread->touched_frames < MAX_FRAMES) {
        struct slow_path slow;
        slow_path_begin(&slow, thread);
        thread_touch_frames(thread);
        slow_path_end(&slow);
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
    return frame_push_any(thread, region, cfa, pc, node, modes);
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
    if (jumps_interrupted_a_hook(stack)) {
        count_unentered(LOSS_IN_SIGNAL_HANDLER);
        return 0;
    }
    struct thread *thread = jumps_take_over();
    if (region == REGION_UNKNOWN) {
        struct slow_path slow;
        slow_path_begin(&slow, thread);
        region = site ? regions_add_site(site) : regions_add_name(name);
        slow_path_end(&slow);
    }
    if (region == REGION_SKIPPED) {
        if (thread)
            thread_release(thread);
        return 0;
    }
    if (!thread && !this_thread.ended) {
        thread_start();
        thread = jumps_take_over();
    }
    if (!thread) {
        count_unentered(this_thread.ended ? LOSS_THREAD_ENDING : LOSS_NO_MEMORY);
        return 0;
    }
    if (!cfa)
        jumps_close_below(thread, stack);
    return edge_enter_carefully(thread, region, cfa, pc);
}

uint64_t edge_enter_slowly(struct perfregion_site *site, void *cfa, void *pc) {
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
    const bool nested = token & TOKEN_NESTED;
    token &= ~TOKEN_NESTED;
    const struct frame *frame = thread->top;
    while (frame->token > token)
        frame--;
    if (!token || frame->token != token)
        return false;
    jumps_close_since(thread, token);
    if (!nested)
        frame_pop_any(thread, false);
    return true;
}

void edge_exit_slowly(uint64_t token) {
    if (!process_prepare())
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
