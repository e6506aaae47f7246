/* One long call that faults more often than a counter's ring holds, and is then suspended or paused
 * again and again. Prints how many perf events the runtime opened meanwhile. */
#include "../../counters/programs/workloads.h"
#include "own_syscall.h"

enum { PAGES = 5000, ROUNDS = 1000 };

static volatile int opened;

static void before_syscall(long number, long words[6]) {
    (void)words;
    opened += number == SYS_perf_event_open;
}

static perfregion_task *task;

static void interrupt_long_call(void (*interrupt)(void)) {
    warm_up();
    task = perfregion_task_create();
    perfregion_task_enter(task);
    perfregion_token token = perfregion_begin("long");
    const int before = opened;
    fault(PAGES);
    for (int i = 0; i < ROUNDS; i++)
        interrupt();
    fault(PAGES);
    const int after = opened;
    perfregion_end(token);
    perfregion_task_leave(task);
    printf("%d %d\n", before, after - before);
}

static void yield(void) {
    perfregion_task_leave(task);
    perfregion_task_enter(task);
}

static void take_a_break(void) {
    perfregion_pause();
    perfregion_resume();
}

static void suspends(void) {
    interrupt_long_call(yield);
}

static void pauses(void) {
    interrupt_long_call(take_a_break);
}

SCENARIO_MAIN(SCENARIO(suspends), SCENARIO(pauses))
