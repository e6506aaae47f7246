/* The common sets of collectors each get code of their own. Those functions are only jumped to, and
 * call nothing, so that they have no registers to save. */
#include "core/edges.h"

#include "core/frames.h"
#include "core/tokens.h"

#define APART static __attribute__((noinline))

enum {
    TIMED = MODE_STATISTICS,
    TRACED = MODE_STATISTICS | MODE_TRACE,
    COUNTED = MODE_STATISTICS | MODE_COUNTERS
};

uint64_t frame_push_any(struct thread *thread, uint32_t region, uintptr_t cfa, uintptr_t pc,
                        struct node *node, unsigned modes) {
    if (node && node->parent != thread->top->path)
        modes = MODE_REENTRY | (modes & MODE_TRACE ? modes : modes & ~MODE_COUNTERS);
    return frame_push(thread, region, cfa, pc, node, modes);
}

void frame_pop_any(struct thread *thread, bool abandoned) {
    uint64_t now;
    unsigned chores = frame_pop(thread, &now, abandoned, thread->top->modes);
    if (UNLIKELY(chores))
        frame_do_chores(thread, chores, now, abandoned);
}

APART uint64_t enter_any(struct thread *thread, uint32_t region, uintptr_t cfa, uintptr_t pc) {
    const unsigned modes = thread_modes(thread);
    struct node *node = NULL;
    if (modes & MODE_STATISTICS)
        node = statistics_follow(&thread->statistics, thread->top->path, region);
    if (UNLIKELY(modes & MODE_STATISTICS ? !node : thread->unrecorded))
        return edge_enter_carefully(thread, region, cfa, pc);
    return frame_push_any(thread, region, cfa, pc, node, modes);
}

SPECIALISED uint64_t enter_with(struct thread *thread, uint32_t region, uintptr_t cfa, uintptr_t pc,
                                unsigned modes) {
    struct node *node = statistics_near_child(thread->top->path, region);
    if (UNLIKELY(node->region != region || !cfa))
        return enter_any(thread, region, cfa, pc);
    return frame_push(thread, region, cfa, pc, node, modes);
}

APART uint64_t enter_traced(struct thread *thread, uint32_t region, uintptr_t cfa, uintptr_t pc) {
    return enter_with(thread, region, cfa, pc, TRACED);
}

APART uint64_t enter_counted(struct thread *thread, uint32_t region, uintptr_t cfa, uintptr_t pc) {
    return enter_with(thread, region, cfa, pc, COUNTED);
}

__attribute__((aligned(64))) uint64_t edge_enter(struct perfregion_site *site, void *frame) {
    void *caller = __builtin_return_address(0);
    const bool exists = thread_exists();
    struct thread *thread = this_thread.thread;
    const uint32_t region = __atomic_load_n(&site->runtime_word, __ATOMIC_RELAXED);
    if (UNLIKELY(!exists || thread->busy || region - 1 >= FORMAT_MAX_REGIONS))
        return edge_enter_slowly(site, frame, caller);

    const uintptr_t cfa = (uintptr_t)frame, pc = (uintptr_t)caller;
    const unsigned modes = thread_modes(thread);
    const struct frame *top = thread->top;
    /* perf is on already, and there is nothing else to note. */
    if (modes == MODE_GATE && LIKELY(top->token && !jumps_may_have_left(top, cfa)))
        return top->token | TOKEN_NESTED;

    thread_claim(thread);
    top = thread->top;
    if (UNLIKELY(top >= thread->last_easy || jumps_may_have_left(top, cfa)))
        return edge_enter_carefully(thread, region, cfa, pc);
    if (LIKELY(modes == TIMED))
        return enter_with(thread, region, cfa, pc, TIMED);
    if (modes == TRACED)
        return enter_traced(thread, region, cfa, pc);
    if (modes == COUNTED)
        return enter_counted(thread, region, cfa, pc);
    return enter_any(thread, region, cfa, pc);
}

APART void do_chores_and_release(struct thread *thread, unsigned chores, uint64_t now) {
    frame_do_chores(thread, chores, now, false);
    thread_release(thread);
}

SPECIALISED void exit_with(struct thread *thread, unsigned modes) {
    uint64_t now;
    unsigned chores = frame_pop(thread, &now, false, modes);
    if (UNLIKELY(chores))
        do_chores_and_release(thread, chores, now);
    else
        thread_release(thread);
}

APART void exit_traced(struct thread *thread) {
    exit_with(thread, TRACED);
}

APART void exit_counted(struct thread *thread) {
    exit_with(thread, COUNTED);
}

APART void exit_any(struct thread *thread) {
    frame_pop_any(thread, false);
    thread_release(thread);
}

__attribute__((aligned(64))) void edge_exit(uint64_t token) {
    const bool exists = thread_exists();
    struct thread *thread = this_thread.thread;
    if (UNLIKELY(!exists || thread->busy)) {
        edge_exit_slowly(token);
        return;
    }
    const struct frame *top = thread->top;
    if (UNLIKELY(top->token != token)) {
        if (UNLIKELY((top->token | TOKEN_NESTED) != token))
            edge_exit_slowly(token);
        return;
    }
    thread_claim(thread);
    if (LIKELY(top->modes == TIMED))
        exit_with(thread, TIMED);
    else if (top->modes == TRACED)
        exit_traced(thread);
    else if (top->modes == COUNTED)
        exit_counted(thread);
    else
        exit_any(thread);
}

void perfregion_exit_v1(uint64_t token) __attribute__((alias("edge_exit")));
uint64_t perfregion_enter_v1(struct perfregion_site *site, void *frame)
    __attribute__((alias("edge_enter")));
