/* Tasks made by hand: in a pool, as fibers, on the move, misused, and in great numbers. */
#include "../../counters/programs/workloads.h"

#include <stdatomic.h>
#include <ucontext.h>

enum { WORKERS = 4, JOBS = 16, PAGES = 100 };

static perfregion_task *jobs[JOBS];
static atomic_int next_job;

static void *pool_worker(void *unused) {
    warm_up();
    for (int job; (job = next_job++) < JOBS;) {
        perfregion_task_enter(jobs[job]);
        fault(PAGES);
        inside();
        {
            PERFREGION_SCOPE("job");
            fault(PAGES);
            inside();
        }
        perfregion_task_leave(jobs[job]);
        perfregion_task_destroy(jobs[job]);
        fault(7);
    }
    return unused;
}

static void *make_jobs(void *unused) {
    warm_up();
    PERFREGION_SCOPE("request");
    PERFREGION_SCOPE("batch");
    for (int job = 0; job < JOBS; job++)
        jobs[job] = perfregion_task_create();
    return unused;
}

/* The regions and the thread that made the tasks are gone before any of them runs. */
static void pool(void) {
    join_thread(start_thread(make_jobs, NULL));
    pthread_t workers[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        workers[i] = start_thread(pool_worker, NULL);
    for (int i = 0; i < WORKERS; i++)
        join_thread(workers[i]);
    outside();
}

static ucontext_t scheduler;
static struct fiber {
    ucontext_t context;
    perfregion_task *task;
    char stack[128 * 1024];
} fibers[2];

static void yield_four_times(struct fiber *fiber, size_t pages) {
    for (int turn = 0; turn < 4; turn++) {
        fault(pages);
        inside();
        swapcontext(&fiber->context, &scheduler);
    }
}

static void small_fiber(void) {
    PERFREGION_SCOPE("small");
    yield_four_times(&fibers[0], PAGES / 2);
}

static void large_fiber(void) {
    PERFREGION_SCOPE("large");
    PERFREGION_SCOPE("within");
    yield_four_times(&fibers[1], PAGES * 3 / 2);
}

static void run_fibers(void (*between_turns)(void)) {
    for (int turn = 0; turn < 5 * 2; turn++) {
        struct fiber *fiber = &fibers[turn % 2];
        perfregion_task_enter(fiber->task);
        swapcontext(&scheduler, &fiber->context);
        perfregion_task_leave(fiber->task);
        between_turns();
    }
}

static void make_fibers(void) {
    for (int i = 0; i < 2; i++) {
        struct fiber *fiber = &fibers[i];
        memset(fiber->stack, 1, sizeof fiber->stack);
        getcontext(&fiber->context);
        fiber->context.uc_stack = (stack_t){.ss_sp = fiber->stack, .ss_size = sizeof fiber->stack};
        fiber->context.uc_link = &scheduler;
        makecontext(&fiber->context, i ? large_fiber : small_fiber, 0);
        fiber->task = perfregion_task_create();
    }
}

static void rest(void) {
    outside();
    fault(PAGES);
    usleep(2000);
}

static void fibers_alone(void) {
    warm_up();
    rest();
    make_fibers();
    run_fibers(rest);
}

static void schedule(void) {
    fault(10);
}

/* The scheduler's region is open on the thread, but the fibers did not begin beneath it. */
static void fibers_in_a_region(void) {
    warm_up();
    make_fibers();
    PERFREGION_SCOPE("scheduler");
    run_fibers(schedule);
}

static perfregion_task *traveller;
static perfregion_token trip;

static void *take_a_turn(void *last) {
    warm_up();
    perfregion_task_enter(traveller);
    if (!trip)
        trip = perfregion_begin("trip");
    fault(PAGES);
    CALL_REGION("stop", 1);
    if (last)
        perfregion_end(trip);
    perfregion_task_leave(traveller);
    outside();
    return NULL;
}

static void travels(void) {
    traveller = perfregion_task_create();
    for (int turn = 1; turn <= 3; turn++)
        join_thread(start_thread(take_a_turn, turn == 3 ? &trip : NULL));
    perfregion_task_destroy(traveller);
}

static perfregion_task *suspend_in(const char *name) {
    perfregion_task *task = perfregion_task_create();
    perfregion_task_enter(task);
    perfregion_begin(name);
    perfregion_task_leave(task);
    return task;
}

static void *end_inside_a_task(void *unused) {
    perfregion_task_enter(perfregion_task_create());
    perfregion_begin("thread ended");
    return unused;
}

static void never_finishes(void) {
    perfregion_task_destroy(suspend_in("destroyed"));
    suspend_in("forgotten");
    join_thread(start_thread(end_inside_a_task, NULL));
    outside();
    CALL_REGION("after", 1);
}

static void *enter_and_leave(void *task) {
    perfregion_task_enter(task);
    perfregion_task_leave(task);
    return NULL;
}

static void misuses(void) {
    perfregion_task *task = perfregion_task_create(), *inner = perfregion_task_create();
    perfregion_task_enter(task);
    perfregion_task_enter(task); /* no misuse: entries nest */
    perfregion_task_leave(task);
    CALL_REGION("in task", 1);
    if (strcmp(*arguments, "two threads") == 0)
        join_thread(start_thread(enter_and_leave, task));
    if (strcmp(*arguments, "destroyed while entered") == 0)
        perfregion_task_destroy(task);
    if (strcmp(*arguments, "left out of turn") == 0)
        perfregion_task_enter(inner);
    perfregion_task_leave(task);
    if (strcmp(*arguments, "left twice") == 0)
        perfregion_task_leave(task);
    outside();
    CALL_REGION("after", 2);
    outside();
}

static void one_short_task(void) {
    perfregion_task *task = perfregion_task_create();
    perfregion_task_enter(task);
    perfregion_token token = perfregion_begin("short");
    perfregion_task_leave(task);
    perfregion_task_enter(task);
    perfregion_end(token);
    perfregion_task_leave(task);
    perfregion_task_destroy(task);
}

enum { CROWD = 100000 };
static perfregion_task *crowd[CROWD];

static void *destroy_crowd(void *unused) {
    for (int i = 0; i < CROWD; i++)
        perfregion_task_destroy(crowd[i]);
    return unused;
}

/* Prints how many KiB a million short tasks take, then a crowd, then three more crowds. */
static void multitudes(void) {
    memset(crowd, 1, sizeof crowd);
    one_short_task();
    long peak = peak_kilobytes();
    for (int i = 1; i < 1000000; i++)
        one_short_task();
    for (int round = 0; round <= 4; round++) {
        if (round <= 1 || round == 4) {
            printf("%ld ", peak_kilobytes() - peak);
            peak = peak_kilobytes();
        }
        for (int i = 0; i < CROWD && round < 4; i++)
            crowd[i] = suspend_in("waiting");
        if (round < 4)
            join_thread(start_thread(destroy_crowd, NULL));
    }
}

static void nest(int depth) {
    perfregion_task *task = perfregion_task_create();
    perfregion_task_enter(task);
    perfregion_token token = perfregion_begin("level");
    if (depth > 1)
        nest(depth - 1);
    else
        fault(PAGES);
    perfregion_end(token);
    perfregion_task_leave(task);
    perfregion_task_destroy(task);
}

static void nests(void) {
    nest(atoi(*arguments));
    CALL_REGION("after", 1);
}

static void forks(void) {
    perfregion_task *waiting = perfregion_task_create(), *running = perfregion_task_create();
    perfregion_task_enter(waiting);
    perfregion_token token = perfregion_begin("before the fork");
    perfregion_task_leave(waiting);
    perfregion_task_enter(running);
    pid_t child = fork();
    perfregion_task_leave(running);
    perfregion_task_destroy(running);
    if (child)
        wait_for(child);
    perfregion_task_enter(waiting);
    perfregion_end(token);
    CALL_REGION("in both", 1);
    perfregion_task_leave(waiting);
    perfregion_task_destroy(waiting);
    outside();
    if (!child)
        exit(0);
}

static void *work_for(void *job) {
    perfregion_task *task = jobs[(intptr_t)job];
    perfregion_task_enter(task);
    burn(job ? 50 * MS : 150 * MS);
    perfregion_task_leave(task);
    return NULL;
}

/* The caller takes the first job: 150 ms, beside three threads that work for 50 ms each. */
static void uneven_team(void) {
    PERFREGION_SCOPE("team");
    pthread_t workers[WORKERS];
    for (intptr_t job = 0; job < WORKERS; job++)
        jobs[job] = perfregion_task_create();
    for (intptr_t job = 1; job < WORKERS; job++)
        workers[job] = start_thread(work_for, (void *)job);
    work_for(0);
    for (int job = 1; job < WORKERS; job++)
        join_thread(workers[job]);
}

/* Two requests on one event loop, with no tasks: each ends while the next is open. */
static void overlaps(void) {
    CALL_REGION("innocent", 1);
    perfregion_token earlier = perfregion_begin(arguments[0]);
    for (int i = 0; i < 9; i++) {
        perfregion_token later = perfregion_begin(arguments[1]);
        perfregion_end(earlier);
        earlier = later;
    }
    perfregion_end(earlier);
    perfregion_token outer = perfregion_begin("innocent");
    perfregion_begin("never ended");
    perfregion_end(outer);
}

SCENARIO_MAIN(SCENARIO(pool), SCENARIO(fibers_alone), SCENARIO(fibers_in_a_region),
              SCENARIO(travels), SCENARIO(never_finishes), SCENARIO(misuses), SCENARIO(multitudes),
              SCENARIO(nests), SCENARIO(forks), SCENARIO(uneven_team), SCENARIO(overlaps))
