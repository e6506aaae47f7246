/* OpenMP inside a region. Usage: team CALLS. Prints nanoseconds per loop, and per empty task. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { LENGTH = 1 << 14, TASKS = 100, BATCHES = 15 };

static float values[LENGTH];

static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

__attribute__((perf_region, noinline)) static void loop(void) {
#pragma omp parallel for
    for (int i = 0; i < LENGTH; i++)
        values[i] = values[i] / 2 + 1;
}

__attribute__((perf_region, noinline)) static void tasks(void) {
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < TASKS; i++) {
#pragma omp task
        values[i]++;
    }
}

/* The best batch, since a team's time depends on its threads getting their CPUs. */
static double best_ns(void (*subject)(void), long calls) {
    double best = 1e18;
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = now_ns();
        for (long call = 0; call < calls; call++)
            subject();
        double each = (now_ns() - start) / (double)calls;
        best = each < best ? each : best;
    }
    return best;
}

int main(int argc, char **argv) {
    long calls = argc > 1 ? atol(argv[1]) : 1;
    printf("loop %f\n", best_ns(loop, calls));
    printf("task %f\n", best_ns(tasks, calls) / TASKS);
    return values[0] < 0;
}
