/* OpenMP teams whose work is known, with no change for perfregion but the pragmas. */
#include "../../counters/programs/workloads.h"

enum { THREADS = 4, JOBS = 16, PAGES = 250 };

static void job(void) {
    fault(PAGES);
    inside();
}

static void team(void) {
#pragma omp parallel for num_threads(THREADS)
    for (int i = 0; i < JOBS; i++)
        job();
}

static void sections(void) {
#pragma omp parallel sections num_threads(THREADS)
    {
        job();
#pragma omp section
        job();
    }
}

static void tasks(void) {
#pragma omp parallel num_threads(THREADS)
#pragma omp single
    for (int i = 0; i < JOBS; i++) {
#pragma omp task if (i % 4)
        job();
    }
}

static void taskloop(void) {
#pragma omp parallel num_threads(THREADS)
#pragma omp single
#pragma omp taskloop grainsize(1)
    for (int i = 0; i < JOBS; i++)
        job();
}

static void nested(void) {
#pragma omp parallel num_threads(2)
    {
#pragma perf region "inner"
        team();
    }
}

static void serial(void) {
#pragma omp parallel if (0)
    job();
}

static void warm_up_team(void) {
#pragma omp parallel num_threads(THREADS)
    warm_up();
}

static void constructs(void) {
    warm_up_team();
#pragma perf region "team"
    team();
#pragma omp parallel num_threads(THREADS)
    {
        fault(PAGES);
        outside();
    }
#pragma perf region "sections"
    sections();
#pragma perf region "tasks"
    tasks();
#pragma perf region "taskloop"
    taskloop();
#pragma perf region "serial"
    serial();
#pragma perf region "nested"
    nested();
}

/* The tasks run after the region that made them, while their threads are in another. */
static void late_tasks(void) {
    warm_up_team();
#pragma omp parallel num_threads(THREADS)
    {
#pragma omp single nowait
        {
#pragma perf region "maker"
            for (int i = 0; i < JOBS; i++) {
#pragma omp task
                job();
            }
        }
#pragma perf region "helper"
        {
#pragma omp barrier
        }
    }
}

NOINLINE static void work(void) {
    burn((uint64_t)50 * MS);
}

static void busy(void) {
#pragma perf region "busy"
#pragma omp parallel num_threads(THREADS)
    work();
}

/* While one thread sleeps, the other spins: at a barrier, at a taskwait and at the join. */
static void waiting(void) {
#pragma perf region "waiting"
#pragma omp parallel num_threads(2)
    {
#pragma omp single
        nap(30);
#pragma omp single
        {
#pragma omp task
            nap(30);
            nap(5);
#pragma omp taskwait
        }
#pragma omp for schedule(static) nowait
        for (int i = 0; i < 2; i++)
            nap(30 * i);
    }
}

SCENARIO_MAIN(SCENARIO(constructs), SCENARIO(late_tasks), SCENARIO(busy), SCENARIO(waiting))
