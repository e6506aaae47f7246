/* children CALLS parallel|serial STEPS: one loop over marked children, and the same loop over
 * unmarked ones. Parallel work keeps the CPU's units busy. Serial work waits for each result, so
 * that part of the hooks runs in its shadow. */
#include <perfregion/perfregion.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { SLICES = 20 };

static volatile uint64_t sink = 1;
static bool serial;

static __attribute__((noinline)) void plain_child(long steps) {
    uint64_t a = sink, b = 1, c = 2, d = 3;
    for (long i = 0; serial && i < steps; i++)
        a = a * a + 1;
    for (long i = 0; !serial && i < steps; i++) {
        a += (uint64_t)i;
        b ^= (uint64_t)i << 3;
        c += (uint64_t)i >> 1;
        d ^= (uint64_t)i * 5;
    }
    sink = a + b + c + d;
}

static __attribute__((noinline)) void marked_child(long steps) {
    PERFREGION_SCOPE("child");
    plain_child(steps);
}

static void marked_loop(long calls, long steps) {
    PERFREGION_SCOPE("marked");
    for (long i = 0; i < calls; i++)
        marked_child(steps);
}

static void plain_loop(long calls, long steps) {
    PERFREGION_SCOPE("plain");
    for (long i = 0; i < calls; i++)
        plain_child(steps);
}

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    long calls = strtol(argv[1], NULL, 10) / SLICES, steps = strtol(argv[3], NULL, 10);
    serial = strcmp(argv[2], "serial") == 0;
    for (int i = 0; i < SLICES; i++) { /* in turn, so that both meet the same machine */
        marked_loop(calls, steps);
        plain_loop(calls, steps);
    }
    return 0;
}
