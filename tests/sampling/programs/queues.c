/* Works and sleeps in short regions, and outside them, beside rivals that never rest. For each
 * region it prints the least and the most that it queued for a CPU, by the scheduler's own sum. */
#include "burn.h"

#include <inttypes.h>
#include <perfregion/perfregion.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static void *rival(void *unused) {
    for (;;)
        spin(1000000);
    return unused;
}

NOINLINE void compute(void) {
    spin(400000);
}

NOINLINE void doze(void) {
    usleep(300);
    KEEP_FRAME();
}

static void in_region(const char *name, void (*work)(void), uint64_t bounds[2]) {
    const uint64_t before = queued_ns();
    const perfregion_token token = perfregion_begin(name);
    const uint64_t entered = queued_ns();
    work();
    bounds[0] += queued_ns() - entered;
    perfregion_end(token);
    bounds[1] += queued_ns() - before;
}

int main(void) {
    pthread_t thread;
    for (int i = 0; i < 2; i++)
        pthread_create(&thread, NULL, rival, NULL);
    perfregion_end(perfregion_begin("first"));
    uint64_t computes[2] = {0}, dozes[2] = {0};
    for (const uint64_t start = wall_ns(); wall_ns() - start < 1500000000;) {
        in_region("computes", compute, computes);
        spin(200000);
        in_region("dozes", doze, dozes);
        spin(200000);
    }
    printf("computes %" PRIu64 " %" PRIu64 "\ndozes %" PRIu64 " %" PRIu64 "\n", computes[0],
           computes[1], dozes[0], dozes[1]);
    return 0;
}
