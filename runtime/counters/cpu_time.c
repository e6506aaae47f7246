#include "counters/cpu_time.h"

enum {
    TRUSTED_NS = 250000,
    /* The kernel is asked just outside each edge, so a region's answers span a little more than it
     * does. Up to this much of that surplus goes to what comes next, whose time it was. */
    MOST_CARRIED_NS = 10000
};

static double ns_per_tick = 1;
static uint64_t trusted_ticks = TRUSTED_NS;

void cpu_time_calibrate(const struct clock_pair *earlier) {
    ns_per_tick = clock_ns_per_tick(*earlier);
    trusted_ticks = (uint64_t)(TRUSTED_NS / ns_per_tick);
}

void cpu_time_start(struct cpu_time *time) {
    uint64_t ticks = clock_ticks();
    *time = (struct cpu_time){
        .anchor_ticks = ticks,
        .last_ticks = ticks,
        .rate = (uint64_t)(ns_per_tick * (double)(UINT64_C(1) << CPU_TIME_RATE_SHIFT)),
        .kernel_lead = clock_thread_cpu_ns()};
}

void cpu_time_ask(struct cpu_time *time, perf_page *switch_ring) {
    time->switch_head = switch_ring ? switch_ring->data_head : 0;
    time->kernel_ns = clock_thread_cpu_ns();
    time->answer_waits = true;
}

static int64_t clamp(int64_t value, int64_t most) {
    return value < 0 || most < 0 ? 0 : value < most ? value : most;
}

void cpu_time_anchor(struct cpu_time *time, uint64_t ticks) {
    int64_t passed = (int64_t)((double)(int64_t)(ticks - time->last_ticks) * ns_per_tick);
    uint64_t last_ns = cpu_time_extrapolate(time, time->last_ticks);
    int64_t owed = (int64_t)(time->kernel_ns - time->kernel_lead - last_ns);
    int64_t paid = clamp(owed, passed), carried = clamp(owed - paid, MOST_CARRIED_NS);
    time->anchor_ticks = ticks;
    time->anchor_ns = last_ns + (uint64_t)paid;
    time->kernel_lead = time->kernel_ns - time->anchor_ns - (uint64_t)carried;
    time->trusted_ticks = trusted_ticks;
    time->answer_waits = false;
}
