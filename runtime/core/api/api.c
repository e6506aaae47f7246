/* The functions of perfregion.h that are not region edges, and the table of them all. */
#include "core/api/hooks.h"
#include "core/api/jump_hooks.h"
#include "core/api/last_calls.h"
#include "core/api/self_trace.h"
#include "core/edge/catch_up.h"
#include "core/edge/frames.h"
#include "core/edge/jumps.h"
#include "core/edge/labels.h"
#include "core/edge/metering.h"
#include "core/edge/pause.h"
#include "core/edge/slow_path.h"
#include "core/process/copies.h"
#include "core/process/lifetime.h"
#include "core/task/tasks.h"
#include "core/tree/filters.h"
#include "core/tree/profile.h"
#include "core/tree/site_switch.h"

#include <stdio.h>

static bool is_idle(void) {
    return !__atomic_load_n(&perfregion_active_v2, __ATOMIC_RELAXED);
}

COLD static void note_pause_in_profile(struct thread *thread) {
    struct slow_path slow;
    slow_path_begin(&slow, thread);
    if (profile_open())
        __atomic_fetch_or(&process.record->flags, PROCESS_PAUSE_CALLED, __ATOMIC_RELAXED);
    slow_path_end(&slow);
}

/* The time that perf takes to switch is part of the pause. */
static void switch_thread(struct thread *thread, bool on) {
    const unsigned set = catch_up(thread);
    if (!on && stack_depth(&thread->stack)) {
        frames_keep_up(thread, set);
        pause_begin(thread);
    }
    thread->is_switching = true;
    collectors_pause(&thread->states, set, thread->stack.top->collectors, !on);
    thread->is_switching = false;
    if (on)
        pause_end(thread);
}

static void switch_gate(bool on, void *stack) {
    if (!lifetime_prepare())
        return;
    const struct entry_points *leader = copies_leader();
    if (leader) {
        leader->switch_gate(on, stack);
        return;
    }
    if ((process.collectors & COLLECT_OUTERMOST) && !thread_exists())
        catch_up_new_thread();
    if (jumps_interrupted_a_hook((uintptr_t)stack)) {
        process_count_loss(LOSS_IN_SIGNAL_HANDLER);
        return;
    }
    metering_pause_other();
    struct thread *thread = jumps_take_over();
    if (thread) {
        jumps_close_below(thread, (uintptr_t)stack);
        switch_thread(thread, on);
    }
    if ((process.collectors & COLLECT_STATISTICS) && !(thread && stack_depth(&thread->stack)) &&
        !(__atomic_load_n(&process.record->flags, __ATOMIC_RELAXED) & PROCESS_PAUSE_CALLED))
        note_pause_in_profile(thread);
    if (thread)
        thread_release(thread);
    metering_resume_other();
}

/* The name is kept even while nothing collects, since a trace can start later. */
static void name_thread(const char *name) {
    bool prepared = lifetime_prepare();
    const struct entry_points *leader = copies_leader();
    if (leader) {
        leader->name_thread(name);
        return;
    }
    snprintf(this_thread.name, sizeof this_thread.name, "%s", name ? name : "");
    struct thread *thread = prepared ? jumps_claim((uintptr_t)__builtin_dwarf_cfa()) : NULL;
    if (!thread)
        return;
    struct slow_path slow;
    slow_path_begin(&slow, thread);
    thread_refresh_name(thread);
    slow_path_end(&slow);
    thread_release(thread);
}

const struct entry_points own_entry_points = {.size = sizeof own_entry_points,
                                              .enter_site = edge_enter_otherwise,
                                              .enter_name = edge_begin,
                                              .exit = edge_exit,
                                              .mark = jumps_mark,
                                              .land = jumps_land,
                                              .switch_gate = switch_gate,
                                              .name_thread = name_thread,
                                              .trace_start = self_trace_start,
                                              .trace_stop = self_trace_stop,
                                              .trace_take = self_trace_take,
                                              .task_origin = tasks_origin,
                                              .task_make = tasks_make,
                                              .task_act = tasks_act,
                                              .tag = labels_tag,
                                              .work = labels_work,
                                              .awaited_origin = tasks_awaited_origin,
                                              .team_begin = tasks_team_begin,
                                              .team_end = tasks_team_end,
                                              .last_call = last_call_may_jump,
                                              .catch_exception = jumps_catch};

const struct entry_points *perfregion_private_entry_points(void) {
    lifetime_prepare();
    return copies_leader() ? copies_leader() : &own_entry_points;
}

perfregion_token perfregion_begin(const char *name) {
    const int generation = site_switch_generation();
    if (generation == FLAG_IDLE)
        return 0;
    name = name && *name ? name : "(unnamed)";
    if (generation != FLAG_ASK && filters_surely_skip(name))
        return 0;
    return edge_begin(name, __builtin_dwarf_cfa());
}

void perfregion_end(perfregion_token token) {
    if (token)
        edge_exit(token);
}

void perfregion_pause(void) {
    if (!is_idle())
        switch_gate(false, __builtin_dwarf_cfa());
}

void perfregion_resume(void) {
    if (!is_idle())
        switch_gate(true, __builtin_dwarf_cfa());
}

void perfregion_name_thread(const char *name) {
    name_thread(name);
}
