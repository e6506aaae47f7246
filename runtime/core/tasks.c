#include "core/tasks.h"

#include "base/warn.h"
#include "core/blocks.h"
#include "core/frames.h"
#include "core/jumps.h"
#include "core/lifetime.h"
#include "core/paths.h"
#include "core/slow_path.h"
#include "core/tokens.h"
#include "core/turns.h"

_Static_assert(sizeof(struct perfregion_task) <= SMALLEST_BLOCK, "a task is one smallest block");

enum { TASK_CLASS = 0, ORIGIN_FLOW_SHIFT = 32 };

/* As an owner: no thread can enter or leave it any more. */
#define DESTROYED UINT32_MAX

COLD static void count_misuse(void) {
    __atomic_fetch_add(&process.record->task_misuses, 1, __ATOMIC_RELAXED);
    WARN_ONCE("a task was entered on two threads at once, left out of turn, or destroyed while "
              "entered; match each perfregion_task_enter with one _leave on the same thread");
}

/* NULL if the thread can have no state, or if the caller interrupted a hook. */
SPECIALISED struct thread *claim_thread(void) {
    if (UNLIKELY(!thread_exists()))
        lifetime_start_thread();
    else if (LIKELY(!thread_busy(this_thread.thread))) {
        thread_claim(this_thread.thread);
        return this_thread.thread;
    }
    return jumps_claim((uintptr_t)__builtin_dwarf_cfa());
}

COLD static void share(struct thread *thread, struct node *node) {
    struct slow_path slow;
    slow_path_begin(&slow, thread);
    paths_share(node);
    slow_path_end_claimed(&slow);
}

static uint64_t find_origin(struct thread *thread, unsigned set) {
    const struct region_stack *stack = &thread->stack;
    if (!set || (!stack->top->token && !(stack->task && stack->task->path)))
        return 0;
    struct node *node = set & COLLECT_STATISTICS ? stack->top->path : NULL;
    if (node && node->parent && UNLIKELY(!node->shared_path))
        share(thread, node);
    const uint64_t path = node && node->parent ? node->shared_path : PATH_UNKNOWN;
    if (!(set & COLLECT_SPANS))
        return path;
    const uint64_t now = clock_ticks();
    const uint32_t flow = turns_new_flow();
    static uint64_t no_counts[FORMAT_MAX_SLOTS];
    struct edge edge = {.slot_count = set & COLLECT_SLOTS ? stack->slot_count : 0,
                        .slots = no_counts,
                        .span = {now, now, 0, flow << TRACE_FLOW_SHIFT | TRACE_FLOW_BEGINS}};
    frame_add_span(thread, set, &edge);
    return (uint64_t)flow << ORIGIN_FLOW_SHIFT | path;
}

uint64_t tasks_origin(void *stack) {
    struct thread *thread = thread_exists() ? claim_thread() : NULL;
    if (!thread)
        return 0;
    if (UNLIKELY(jumps_may_have_left(thread->stack.top, (uintptr_t)stack)))
        jumps_close_below(thread, (uintptr_t)stack);
    const uint64_t origin = find_origin(thread, lifetime_catch_up(thread));
    thread_release(thread);
    return origin;
}

perfregion_task *tasks_make(uint64_t origin, unsigned kind) {
    const bool covers_nothing = !thread_exists() || !stack_depth(&this_thread.thread->stack);
    if (!process.collectors || (kind == PERFREGION_TASK_WAIT && covers_nothing))
        return NULL;
    struct thread *thread = claim_thread();
    if (!thread)
        return NULL;
    perfregion_task *task = blocks_take(thread, TASK_CLASS);
    if (task) {
        const uint64_t token = token_before_task(thread->number, ++thread->tasks_made);
        *task = (perfregion_task){.path = (uint32_t)origin,
                                  .flow = (uint32_t)(origin >> ORIGIN_FLOW_SHIFT),
                                  .first_token = token,
                                  .last_token = token,
                                  .kind = (uint8_t)kind};
    } else {
        process_count_loss(LOSS_NO_MEMORY);
    }
    thread_release(thread);
    return task;
}

/* With no room on the stack, the task's work goes to the regions that are open there. */
COLD static void begin_turn_carefully(struct thread *thread, perfregion_task *task) {
    for (unsigned allowed = ~0u;;) {
        const unsigned set = lifetime_catch_up(thread) & allowed;
        if (stack_depth(&thread->stack) + 2 + task->call_count >= FRAMES_FOR_ANY_CALL) {
            WARN_ONCE("tasks and regions nest more than 2048 deep on one thread; deeper tasks "
                      "count as part of the one around them");
            task->base = NULL;
            return;
        }
        if (turn_begin(thread, task, set))
            return;
        struct slow_path slow;
        slow_path_begin(&slow, thread);
        if (!turn_make_room(thread, task, set)) {
            process_count_loss(LOSS_NO_MEMORY);
            allowed = ~COLLECT_PROFILE;
        }
        slow_path_end(&slow);
    }
}

/* False if another thread has it, or it is destroyed. */
static bool enter(struct thread *thread, perfregion_task *task) {
    uint32_t owner = 0;
    if (UNLIKELY(!atomic_compare_exchange_strong(&task->owner, &owner, thread->number)) &&
        !(threads_inherited(owner) &&
          atomic_compare_exchange_strong(&task->owner, &owner, thread->number)))
        return false;
    const unsigned set = thread_collectors(thread);
    if (UNLIKELY((set & THREAD_OUT_OF_DATE) || !turn_begin(thread, task, set)))
        begin_turn_carefully(thread, task);
    return true;
}

COLD static bool grow(struct thread *thread, perfregion_task *task, size_t size) {
    const unsigned size_class = block_class(size);
    char *calls = size_class < BLOCK_CLASSES ? blocks_take(thread, size_class) : NULL;
    if (!calls)
        return false;
    if (task->calls)
        __builtin_memcpy(calls, task->calls, block_size(task->calls_class));
    blocks_put(thread, task->calls_class, task->calls);
    task->calls = calls;
    task->calls_class = (uint8_t)size_class;
    return true;
}

static void end_turn(struct thread *thread) {
    perfregion_task *task = thread->stack.task;
    const size_t size =
        (size_t)(thread->stack.top - task->base) * suspended_call_size(thread->stack.slot_count);
    if (size > (task->calls ? block_size(task->calls_class) : 0) && !grow(thread, task, size)) {
        process_count_loss(LOSS_NO_MEMORY);
        jumps_close_since(thread, 0);
    }
    turn_end(thread);
}

static void let_go(perfregion_task *task) {
    task->extra_entries = 0;
    atomic_store_explicit(&task->owner, 0, memory_order_release);
}

/* Makes one of the thread's tasks the running one. False if it has no turn. */
static bool uncover(struct thread *thread, const perfregion_task *task) {
    while (task->base && UNLIKELY(thread->stack.task != task)) {
        perfregion_task *inner = thread->stack.task;
        if (!inner)
            return false;
        count_misuse();
        end_turn(thread);
        let_go(inner);
    }
    return task->base;
}

/* Of a task that the thread has entered. */
static void abandon(struct thread *thread, perfregion_task *task) {
    if (uncover(thread, task)) {
        if (thread->stack.top->token)
            jumps_close_since(thread, 0);
        turn_end(thread);
    }
    task->owner = DESTROYED;
}

static void destroy(struct thread *thread, perfregion_task *task, uint32_t owner) {
    const bool is_free = !owner || threads_inherited(owner);
    if (owner == thread->number || (is_free && task->call_count && enter(thread, task))) {
        abandon(thread, task);
    } else if (!is_free || task->call_count ||
               !atomic_compare_exchange_strong(&task->owner, &owner, DESTROYED)) {
        count_misuse();
        return;
    }
    blocks_put(thread, task->calls_class, task->calls);
    blocks_put(thread, TASK_CLASS, task);
}

void tasks_act(perfregion_task *task, enum task_action action) {
    struct thread *thread = claim_thread();
    if (!thread)
        return;
    const uint32_t owner = atomic_load_explicit(&task->owner, memory_order_relaxed);
    const bool is_ours = owner == thread->number;
    switch (action) {
    case TASK_ENTER:
    case TASK_RESUME:
        if (is_ours)
            task->extra_entries += action == TASK_ENTER;
        else if (!enter(thread, task))
            count_misuse();
        break;
    case TASK_LEAVE:
        if (is_ours && task->extra_entries) {
            task->extra_entries--;
        } else if (is_ours) {
            if (uncover(thread, task))
                end_turn(thread);
            let_go(task);
        } else if (!threads_inherited(owner)) {
            count_misuse();
        }
        break;
    case TASK_DESTROY:
        if (is_ours) {
            /* Its memory is not used again, since a leave may well follow. */
            count_misuse();
            abandon(thread, task);
            break;
        }
        __attribute__((fallthrough));
    case TASK_END:
        destroy(thread, task, owner);
    }
    thread_release(thread);
}
