/* The common sets of collectors each get code of their own. Those functions are only jumped to, and
 * call nothing, so that they have no registers to save. */
#include "core/api/hooks.h"

#include "core/api/slow_hooks.h"
#include "core/edge/budget.h"
#include "core/edge/frames.h"
#include "core/edge/jumps.h"
#include "core/edge/metering.h"
#include "core/edge/task_state.h"
#include "core/tree/regions.h"
#include "core/tree/tokens.h"

#define APART static __attribute__((noinline))

APART uint64_t enter_any(struct thread *thread, uint32_t region, uintptr_t cfa, uintptr_t pc) {
    const unsigned set = thread_collectors(thread);
    struct node *node = NULL;
    if (set & COLLECT_STATISTICS)
        node = statistics_follow(&thread->statistics, thread->stack.top->path, region);
    if (UNLIKELY((set & THREAD_OUT_OF_DATE) ||
                 (set & COLLECT_STATISTICS ? !node : thread->unrecorded || !set)))
        return edge_enter_carefully(thread, region, cfa, pc);
    return frame_push_any(thread, region, cfa, pc, node, set);
}

/* A re-entry, or a child that is not among the near ones. */
SPECIALISED uint64_t enter_far_with(struct thread *thread, uint32_t region, uintptr_t cfa,
                                    uintptr_t pc, unsigned set) {
    const struct node *path = thread->stack.top->path;
    struct node *node = statistics_follow(&thread->statistics, path, region);
    if (UNLIKELY(!node))
        return edge_enter_carefully(thread, region, cfa, pc);
    if (statistics_is_reentry(path, node) && task_is_chained_by(&thread->stack, node))
        return enter_any(thread, region, cfa, pc);
    return statistics_is_reentry(path, node)
               ? frame_push(thread, region, cfa, pc, node, SET_OF_REENTRY(set))
               : frame_push(thread, region, cfa, pc, node, set);
}

#define DEFINE_ENTRIES(set)                                                                        \
    APART uint64_t enter_far_##set(struct thread *thread, uint32_t region, uintptr_t cfa,          \
                                   uintptr_t pc) {                                                 \
        return enter_far_with(thread, region, cfa, pc, set);                                       \
    }                                                                                              \
    SPECIALISED uint64_t enter_inline_##set(struct thread *thread, uint32_t region, uintptr_t cfa, \
                                            uintptr_t pc) {                                        \
        struct node *node = statistics_near_child(thread->stack.top->path, region);                \
        return LIKELY(node->region == region && cfa)                                               \
                   ? frame_push(thread, region, cfa, pc, node, set)                                \
                   : enter_far_##set(thread, region, cfa, pc);                                     \
    }
#define DEFINE_OTHER_ENTRIES(set)                                                                  \
    DEFINE_ENTRIES(set)                                                                            \
    APART uint64_t enter_##set(struct thread *thread, uint32_t region, uintptr_t cfa,              \
                               uintptr_t pc) {                                                     \
        return enter_inline_##set(thread, region, cfa, pc);                                        \
    }

DEFINE_ENTRIES(TIMED)
FOR_EACH_OTHER_COMMON_SET(DEFINE_OTHER_ENTRIES)

SPECIALISED uint64_t enter_with_any_set(struct thread *thread, uint32_t region, uintptr_t cfa,
                                        uintptr_t pc) {
    const unsigned set = thread_collectors(thread);
    if (LIKELY(set == TIMED))
        return enter_inline_TIMED(thread, region, cfa, pc);
#define ENTER_IF_IT_IS(common)                                                                     \
    if (set == (common))                                                                           \
        return enter_##common(thread, region, cfa, pc);
    FOR_EACH_OTHER_COMMON_SET(ENTER_IF_IT_IS)
    return enter_any(thread, region, cfa, pc);
}

/* Most often the region on top is in the same function, as after inlining. */
APART uint64_t enter_no_deeper(struct thread *thread, uint32_t region, uintptr_t cfa,
                               uintptr_t pc) {
    const struct frame *top = thread->stack.top;
    return top < thread->stack.last_easy && jumps_is_same_call(top, cfa, pc)
               ? enter_with_any_set(thread, region, cfa, pc)
               : edge_enter_carefully(thread, region, cfa, pc);
}

SPECIALISED uint64_t enter_known_site(struct perfregion_site *site, uint32_t region, void *frame,
                                      void *caller) {
    atomic_signal_fence(memory_order_seq_cst);
    const bool exists = thread_exists();
    struct thread *thread = this_thread.thread;
    if (UNLIKELY(!exists || thread_busy(thread)))
        return edge_enter_slowly(site, frame, caller);

    const uintptr_t cfa = (uintptr_t)frame, pc = (uintptr_t)caller;
    const struct frame *top = thread->stack.top;
    /* perf is on already, and there is nothing else to note. */
    if (UNLIKELY(thread_collectors(thread) == COLLECT_OUTERMOST) &&
        LIKELY(top->collectors == COLLECT_OUTERMOST && top->token &&
               !jumps_may_have_left(top, cfa)))
        return top->token | TOKEN_NESTED;

    thread_claim(thread);
    top = thread->stack.top;
    if (UNLIKELY(top >= thread->stack.last_easy) || jumps_may_have_left(top, cfa))
        return enter_no_deeper(thread, region, cfa, pc);
    return enter_with_any_set(thread, region, cfa, pc);
}

__attribute__((aligned(64))) uint64_t edge_enter(struct perfregion_site *site, void *frame) {
    void *caller = __builtin_return_address(0);
    const uint32_t region = site_region(site);
    /* This test is first: until a site is known, there may be no thread-local storage. */
    if (UNLIKELY(region - 1 >= process.plain_regions))
        return edge_enter_otherwise(site, frame, caller);
    return enter_known_site(site, region, frame, caller);
}

APART uint64_t enter_unmetered(struct perfregion_site *site, void *cfa, void *pc) {
    const uint32_t region = site_region(site);
    if (region - 1 >= FORMAT_MAX_REGIONS)
        return edge_enter_slowly(site, cfa, pc);
    if (process.budget_ppm && !budget_admits(site, region))
        return 0;
    /* A slow path cannot answer the launcher, and its rehearsal must time real calls. */
    return UNLIKELY(site->flags & PERFREGION_SITE_PIECE) ||
                   UNLIKELY(site_switch_generation() == FLAG_ASK && process.budget_ppm &&
                            !this_thread.on_slow_path)
               ? edge_enter_slowly(site, cfa, pc)
               : enter_known_site(site, region, cfa, pc);
}

APART uint64_t enter_metered(struct perfregion_site *site, void *cfa, void *pc) {
    return metering_resume(HOOK_ENTER,
                           metering_pause(HOOK_ENTER) ? enter_unmetered(site, cfa, pc) : 1);
}

__attribute__((noinline)) uint64_t edge_enter_otherwise(struct perfregion_site *site, void *cfa,
                                                        void *pc) {
    return process_is_metered() ? enter_metered(site, cfa, pc) : enter_unmetered(site, cfa, pc);
}

APART uint64_t begin_metered(const char *name, void *stack) {
    return metering_resume(HOOK_BEGIN,
                           metering_pause(HOOK_BEGIN) ? edge_enter_name(name, stack) : 1);
}

uint64_t edge_begin(const char *name, void *stack) {
    if (process_is_metered())
        return begin_metered(name, stack);
    const bool is_settled = site_switch_generation() != FLAG_ASK && thread_exists();
    const uint32_t region = is_settled ? regions_find_name(name) : REGION_UNKNOWN;
    if (UNLIKELY(region - 1 >= FORMAT_MAX_REGIONS || thread_busy(this_thread.thread) ||
                 this_thread.on_slow_path))
        return edge_enter_name(name, stack);
    struct thread *thread = this_thread.thread;
    thread_claim(thread);
    if (UNLIKELY(jumps_may_have_left(thread->stack.top, (uintptr_t)stack + 1)))
        jumps_close_below(thread, (uintptr_t)stack);
    return UNLIKELY(thread->stack.top >= thread->stack.last_easy)
               ? edge_enter_carefully(thread, region, 0, 0)
               : enter_with_any_set(thread, region, 0, 0);
}

APART void finish_and_release(struct thread *thread, unsigned pending, uint64_t now) {
    frame_finish_exit(thread, pending, now, false);
    thread_release(thread);
}

SPECIALISED void exit_with(struct thread *thread, unsigned set) {
    uint64_t now;
    unsigned pending = frame_pop(thread, &now, false, set);
    if (UNLIKELY(pending))
        finish_and_release(thread, pending, now);
    else
        thread_release(thread);
}

#define DEFINE_EXIT(set)                                                                           \
    APART void exit_##set(struct thread *thread) {                                                 \
        exit_with(thread, set);                                                                    \
    }

enum { REENTERED = SET_OF_REENTRY(TIMED), REENTERED_AND_TRACED = SET_OF_REENTRY(TRACED) };

#define FOR_EACH_OTHER_COMMON_EXIT(DO)                                                             \
    FOR_EACH_OTHER_COMMON_SET(DO) DO(REENTERED) DO(REENTERED_AND_TRACED)

FOR_EACH_OTHER_COMMON_EXIT(DEFINE_EXIT)

APART void exit_any(struct thread *thread) {
    frame_pop_any(thread, false);
    thread_release(thread);
}

SPECIALISED void exit_existing_thread(uint64_t token) {
    struct thread *thread = this_thread.thread;
    if (UNLIKELY(thread_busy(thread))) {
        edge_exit_slowly(token);
        return;
    }
    const struct frame *top = thread->stack.top;
    if (UNLIKELY(top->token != token)) {
        if (UNLIKELY((top->token | TOKEN_NESTED) != token))
            edge_exit_slowly(token);
        return;
    }
    thread_claim(thread);
    const unsigned set = top->collectors & (thread_collectors(thread) | FRAME_FLAGS);
#define EXIT_IF_IT_IS(common)                                                                      \
    if (set == (common)) {                                                                         \
        exit_##common(thread);                                                                     \
        return;                                                                                    \
    }
    if (LIKELY(set == TIMED)) {
        exit_with(thread, TIMED);
        return;
    }
    FOR_EACH_OTHER_COMMON_EXIT(EXIT_IF_IT_IS)
    exit_any(thread);
}

APART void exit_unmetered(uint64_t token) {
    if (thread_exists())
        exit_existing_thread(token);
    else
        edge_exit_slowly(token);
}

APART void exit_otherwise(uint64_t token) {
    if (metering_pause(HOOK_EXIT))
        exit_unmetered(token);
    metering_resume(HOOK_EXIT, 0);
}

__attribute__((aligned(64))) void edge_exit(uint64_t token) {
    if (LIKELY(thread_exists_in(&process.plain_generation)))
        exit_existing_thread(token);
    else
        exit_otherwise(token);
}

uint64_t perfregion_enter_piece_v1(struct perfregion_site *site, void *frame) {
    return edge_enter_otherwise(site, frame, __builtin_return_address(0));
}

void perfregion_exit_v1(uint64_t token) __attribute__((alias("edge_exit")));
uint64_t perfregion_enter_v1(struct perfregion_site *site, void *frame)
    __attribute__((alias("edge_enter")));
