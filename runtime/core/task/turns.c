#include "core/task/turns.h"

#include "core/edge/frames.h"
#include "core/edge/jumps.h"
#include "core/edge/pause.h"
#include "core/edge/slow_path.h"
#include "core/task/paths.h"
#include "core/task/teams.h"
#include "core/tree/collecting.h"
#include "core/tree/profile.h"

static bool has_known_path(const struct perfregion_task *task) {
    return task->path && task->path != PATH_UNKNOWN;
}

/* Those of `set` that have run ever since the task's calls were suspended. */
static unsigned unbroken(const struct thread *thread, const struct perfregion_task *task,
                         unsigned set) {
    return LIKELY(task->epoch == thread->epoch) ? set : set & ~collecting_added_since(task->epoch);
}

/* A coroutine with no region of its own runs as part of the call that awaits it. */
static bool stands_in(const struct perfregion_task *task) {
    return task->role == PERFREGION_TASK_AWAITED && tally_at(task->tally)->state == TALLY_OPEN;
}

SPECIALISED bool lay_base(struct thread *thread, const struct perfregion_task *task, unsigned set) {
    const struct frame *covered = thread->stack.top;
    struct frame *base = thread->stack.top + 1;
    const bool holds = task->path || (covered->collectors & COLLECT_OUTERMOST);
    base->token = 0;
    base->collectors = holds ? set : set & ~COLLECT_OUTERMOST;
    base->place = (struct stack_place){.cfa = UINTPTR_MAX};
    struct node *root = base->path = base->node = thread->statistics.root;
    if (!(set & COLLECT_STATISTICS))
        return true;
    if (has_known_path(task) &&
        !(base->path = statistics_find_shared(&thread->statistics, task->path)))
        return false;
    /* Waiting for a region's work, or doing it in place, is that region's self time. */
    struct node *running = frame_running_node(covered);
    base->node = task->kind == PERFREGION_TASK_WAIT || base->path->main == running ? running : root;
    if (stands_in(task))
        base->node = base->path->main;
    base->resumes = thread->statistics.running;
    return true;
}

SPECIALISED bool lay_call(struct thread *thread, struct frame *frame,
                          const struct suspended_call *call, unsigned set) {
    const struct frame *parent = frame - 1;
    frame->token = call->token;
    frame->collectors = (call->collectors & (set | FRAME_FLAGS)) | FRAME_RESUMED |
                        (parent->collectors & COLLECT_OUTERMOST);
    frame->region = call->region;
    frame->start = call->start;
    frame->entered = call->entered;
    frame->tag = call->tag;
    frame->tally = call->tally;
    frame->path = parent->path;
    /* A coroutine has another place on the machine's stack each time. */
    frame_note_place(frame, 0, 0);
    if (!(frame->collectors & COLLECT_STATISTICS))
        return true;
    struct node *path = statistics_follow(&thread->statistics, parent->path, call->region);
    if (!path)
        return false;
    frame->path = path;
    frame->node = path->main;
    frame->resumes = frame_running_node(parent)->record;
    return true;
}

/* `stop` is when it was last suspended, less the time for which it was suspended before. */
static void count_move(const struct frame *frame, int arrivals, uint64_t stop) {
    struct node_record *record = frame->node->record;
    record->moved_calls += arrivals;
    if (frame->collectors & FRAME_REENTRY)
        return;
    record->moved_outermost_calls += arrivals;
    record->moved_starts -= (uint64_t)arrivals * frame->start;
    record->moved_stops -= (uint64_t)arrivals * stop;
    record->open_since = arrivals < 0 ? 0 : frame->start;
}

SPECIALISED bool begin_with(struct thread *thread, struct perfregion_task *task, unsigned set) {
    struct region_stack *stack = &thread->stack;
    struct frame *base = stack->top + 1, *top = base + task->call_count;
    if (top > stack->last_easy || !lay_base(thread, task, set))
        return false;
    const unsigned kept = unbroken(thread, task, set);
    for (size_t i = 0; i < task->call_count; i++)
        if (!lay_call(thread, base + 1 + i, task_call(task, i), kept))
            return false;

    struct edge edge = {.slots = base->readings};
    frames_begin_push(thread, &edge, top->collectors & set, set);
    base->start = base->entered = edge.ticks;
    for (struct frame *frame = base + 1; frame <= top; frame++) {
        struct suspended_call *call = task_call(task, frame - base - 1);
        for (uint32_t slot = 0; slot < edge.slot_count; slot++)
            frame->readings[slot] = edge.slots[slot];
        if (frame->collectors & COLLECT_STATISTICS)
            count_move(frame, 1, task->left_at - call->suspended);
        call->suspended += ticks_between(task->left_at, edge.ticks);
    }
    if ((set & COLLECT_STATISTICS) && task->role > PERFREGION_TASK_WAIT)
        teams_note_turn_begin(thread, task, &edge);
    task->call_count = 0;
    task->ticks_covered = task->calls_while_covered = 0;
    task->base = base;
    task->covered = stack->task;
    task->covered_token = stack->last_token;
    /* In this order, so that a jump out of a signal handler can be repaired. */
    atomic_signal_fence(memory_order_seq_cst);
    stack->task = task;
    stack->last_token = task->last_token;
    frames_end_push(thread, &edge, top,
                    set & COLLECT_STATISTICS ? frame_running_node(top)->record : NULL, set);
    if (set & COLLECT_TAGS)
        frames_announce_tag(thread);
    return true;
}

bool turn_begin(struct thread *thread, struct perfregion_task *task, unsigned set) {
    return set == COUNTED ? begin_with(thread, task, COUNTED) : begin_with(thread, task, set);
}

bool turn_make_room(struct thread *thread, struct perfregion_task *task, unsigned set) {
    struct region_stack *stack = &thread->stack;
    while (stack->top + 1 + task->call_count > stack->last_easy)
        stack_touch_frames(stack);
    if (!(set & COLLECT_STATISTICS))
        return true;
    struct node *path = thread->statistics.root;
    if (has_known_path(task) && !paths_is_current(task->path))
        task->path = 0;
    if (has_known_path(task)) {
        if (!statistics_find_shared(&thread->statistics, task->path) &&
            !paths_add_node(thread, task->path))
            return false;
        path = statistics_find_shared(&thread->statistics, task->path);
    }
    for (size_t i = 0; i < task->call_count; i++) {
        const struct suspended_call *call = task_call(task, i);
        if (!(call->collectors & unbroken(thread, task, set) & COLLECT_STATISTICS))
            continue;
        if (!(path = profile_find_child(thread, path, call->region)))
            return false;
    }
    return true;
}

static void move_frame_up(struct frame *frame, uint32_t slot_count) {
    uint64_t *readings = frame[1].readings;
    frame[1] = *frame;
    frame[1].readings = readings;
    for (uint32_t slot = 0; slot < slot_count; slot++)
        readings[slot] = frame->readings[slot];
}

void turn_adopt(struct thread *thread, struct perfregion_task *task, unsigned set) {
    struct region_stack *stack = &thread->stack;
    struct slow_path slow;
    slow_path_begin(&slow, thread);
    struct frame *top = stack->top, *base = top + 1;
    while (base[-1].token && (base[-1].collectors & set & COLLECT_ALL))
        base--;
    if (base <= top && stack_depth(stack) + 2 < FRAMES_FOR_ANY_CALL) {
        if (top >= stack->last_easy)
            stack_touch_frames(stack);
        for (struct frame *frame = top; frame >= base; frame--)
            move_frame_up(frame, stack->slot_count);
        stack->top = base - 1;
        lay_base(thread, task, set);
        if (set & COLLECT_STATISTICS)
            base->resumes = thread->statistics.root->record;
        task->first_token = task->last_token = base[1].token - 1;
        task->base = base;
        task->covered = stack->task;
        task->covered_token = stack->last_token;
        stack->task = task;
        stack->top = top + 1;
    }
    slow_path_end_claimed(&slow);
}

/* Charges the call for this turn, and leaves what it counted in the frame's readings. */
SPECIALISED void suspend_call(struct perfregion_task *task, struct frame *frame,
                              const struct edge *edge, unsigned set, bool has_past) {
    struct suspended_call *call = task_call(task, frame - task->base - 1);
    const bool resumed = frame->collectors & FRAME_RESUMED;
    const bool is_outermost = frame_is_timed_call(frame, set);
    has_past &= resumed;
    *call = (struct suspended_call){.token = frame->token,
                                    .collectors = frame->collectors & (set | FRAME_FLAGS),
                                    .region = frame->region,
                                    .start = frame->start,
                                    .entered = frame->entered,
                                    .tag = frame->tag,
                                    .tally = frame->tally,
                                    .suspended = has_past ? call->suspended : 0};
    if (!(call->collectors & COLLECT_STATISTICS))
        return;
    struct node_record *record = frame->node->record;
    call->region = record->region;
    count_move(frame, -1, edge->ticks - call->suspended);
    if (is_outermost)
        record->lent += ticks_between(resumed ? task->base->start : frame->start, edge->ticks);
    for (uint32_t slot = 0; slot < edge->slot_count; slot++) {
        const uint64_t counted = frame->readings[slot] = edge->slots[slot] - frame->readings[slot];
        call->counted[slot] = counted + (has_past ? call->counted[slot] : 0);
        node_slots(record)[slot] += is_outermost ? counted : 0;
    }
}

/* Returns when its waiting ended. From then on, samples are the covered region's. */
static uint64_t end_join(struct thread *thread, const struct edge *edge) {
    const struct perfregion_task *join = thread->stack.task;
    struct edge moved = {.ticks = teams_shorten_join(join, edge)};
    const uint64_t waited_until = moved.ticks;
    if (moved.ticks < thread->statistics.thread->last_edge)
        moved.ticks = thread->statistics.thread->last_edge;
    edge_move(thread, thread_collectors(thread) & join->base->collectors, &moved,
              join->base[-1].path->id);
    return waited_until;
}

/* The turn is nested work of the regions that the task began beneath, and no work of those that it
 * covered. Leaves what it counted in the base's readings. */
SPECIALISED void charge_turn(struct thread *thread, struct perfregion_task *task,
                             const struct edge *edge) {
    struct frame *base = task->base;
    const uint64_t ticks =
        ticks_between(base->start, task->role == TASK_JOIN ? end_join(thread, edge) : edge->ticks);
    /* Switching costs about as much as one more call. */
    const uint64_t calls = thread->stack.last_token - task->last_token + 1;
    uint64_t *counted = base->readings;
    for (uint32_t slot = 0; slot < edge->slot_count; slot++)
        counted[slot] = edge->slots[slot] - counted[slot];
    for (struct node *node = base->path; node->parent; node = node->parent) {
        node->record->lent += ticks_between(task->ticks_covered, ticks);
        node->record->task_calls += calls;
        for (uint32_t slot = 0; slot < edge->slot_count; slot++)
            node_slots(node->record)[slot] += counted[slot];
    }
    for (struct frame *frame = base - 1; edge->slot_count && frame > thread->stack.frames; frame--)
        for (uint32_t slot = 0; slot < edge->slot_count; slot++)
            frame->readings[slot] += counted[slot];
    for (struct frame *frame = base - 1; frame->token; frame--) {
        if (!frame_is_timed_call(frame, COLLECT_STATISTICS))
            continue;
        struct node_record *record = frame->node->record;
        record->away += ticks;
        record->covering_calls += calls + task->calls_while_covered;
        /* The task may have had a call on the same path. */
        record->open_since = record->open_since ? record->open_since : frame->start;
    }
    if (task->tally && task->kind != PERFREGION_TASK_WAIT)
        tallies_add(task->tally, counted, edge->slot_count, task->is_chained);
    if (task->role == PERFREGION_TASK_AWAITED && base->node == base->path->main)
        tally_at(task->tally)->stood_in += ticks_between(task->ticks_covered, ticks);
    if (task->kind == PERFREGION_TASK_WAIT || thread->member.team)
        teams_note_turn_end(thread, task, edge);
    if (task->covered) {
        task->covered->ticks_covered += ticks;
        task->covered->calls_while_covered += calls + task->calls_while_covered;
    }
}

static void trace_turn(struct thread *thread, struct perfregion_task *task, struct frame *top,
                       struct edge *edge, unsigned set) {
    const struct frame *base = task->base;
    task->flow = task->flow ? task->flow : tallies_new_stamp();
    for (const struct frame *frame = top; frame > base; frame--) {
        edge->slots = frame->readings;
        edge->span =
            (struct trace_event){(frame->collectors & FRAME_RESUMED ? base : frame)->entered,
                                 edge->ticks, frame->region, task_span_flags(task, TRACE_PIECE)};
        frame_add_span(thread, frame->collectors & set, edge);
    }
    if (!task->path && task->tally && task->kind == PERFREGION_TASK_WORK) /* a team in no region */
        return;
    const bool goes_on = task->kind == PERFREGION_TASK_COROUTINE;
    const bool has_path = base->collectors & set & COLLECT_STATISTICS;
    edge->slots = base->readings;
    edge->span = (struct trace_event){
        base->entered, edge->ticks, has_path ? base->path->region : 0,
        task_span_flags(task, goes_on ? TRACE_TURN | TRACE_FLOW_GOES_ON : TRACE_TURN)};
    frame_add_span(thread, base->collectors & set, edge);
}

SPECIALISED void end_with(struct thread *thread, unsigned set) {
    struct region_stack *stack = &thread->stack;
    struct perfregion_task *task = stack->task;
    struct frame *base = task->base, *top = stack->top;
    struct edge edge = {.slots = thread->slots};
    edge_read(thread, set, &edge, EDGE_AT_EXIT);

    const bool has_past = task->slot_count == edge.slot_count;
    task->slot_count = (uint8_t)edge.slot_count;
    for (struct frame *frame = base + 1; frame <= top; frame++)
        suspend_call(task, frame, &edge, set, has_past);
    task->call_count = (uint16_t)(top - base);
    task->left_at = edge.ticks;
    task->epoch = thread->epoch;
    const bool was_charged = base->collectors & set & COLLECT_STATISTICS;
    if (was_charged)
        charge_turn(thread, task, &edge);
    else if (set & COLLECT_STATISTICS)
        base->resumes = frame_running_node(base - 1)->record;
    task->last_token = stack->last_token;
    frames_pop(thread, &edge, base, base->resumes, set);
    stack->last_token = task->covered_token;
    stack->task = task->covered;
    if (set & COLLECT_TAGS)
        frames_announce_tag(thread);
    if ((set & COLLECT_SPANS) && task->kind != PERFREGION_TASK_WAIT)
        trace_turn(thread, task, top, &edge, set);
    frames_keep_up(thread, set);
    collectors_edge(&thread->states, top->collectors & set, base[-1].collectors, &edge,
                    EDGE_AFTER_EXIT);
}

void turn_end(struct thread *thread) {
    const unsigned set = thread_collectors(thread) & ~THREAD_OUT_OF_DATE;
    if (set == COUNTED)
        end_with(thread, COUNTED);
    else
        end_with(thread, set);
    pause_end_if_outside(thread);
}

void turns_abandon_all(struct thread *thread) {
    for (jumps_close_since(thread, 0); thread->stack.task; jumps_close_since(thread, 0)) {
        struct perfregion_task *task = thread->stack.task;
        turn_end(thread);
        task->extra_entries = 0;
        task->owner = 0;
    }
}
