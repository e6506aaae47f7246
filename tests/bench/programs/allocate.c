/* The cost of one malloc and free. Usage: allocate CALLS. Prints the best of some batches. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BATCHES = 15 };

static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

__attribute__((perf_region)) static double time_batch(long calls) {
    const double start = now_ns();
    for (long call = 0; call < calls; call++) {
        void *volatile memory = malloc(32);
        free(memory);
    }
    return (now_ns() - start) / (double)calls;
}

int main(int argc, char **argv) {
    if (argc < 2)
        return 2;
    double best = 0;
    for (int batch = 0; batch < BATCHES; batch++) {
        const double ns = time_batch(strtol(argv[1], NULL, 10));
        best = batch == 0 || ns < best ? ns : best;
    }
    printf("pair %f\n", best);
    return 0;
}
