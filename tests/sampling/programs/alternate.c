/* Regions of argv[1] nanoseconds, with as much other work between them. With a second argument,
 * the launcher is stopped for part of the time. */
#include "burn.h"

#include <perfregion/perfregion.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

NOINLINE void inside(uint64_t rounds) {
    spin(rounds);
}

NOINLINE void other_work(uint64_t rounds) {
    spin(rounds + 1);
}

static void alternate(uint64_t ns, uint64_t rounds) {
    for (uint64_t done_ns = 0; done_ns < 50000000; done_ns += ns) {
        other_work(rounds);
        PERFREGION_SCOPE("short");
        inside(rounds);
    }
}

int main(int argc, char **argv) {
    uint64_t ns = argc > 1 ? strtoull(argv[1], NULL, 10) : 20000;
    uint64_t rounds = rounds_per_us() * ns / 1000;
    pid_t launcher = getppid();
    for (int phase = 0; phase < 8; phase++) {
        bool stalls = argc > 2 && phase % 2;
        if (stalls)
            kill(launcher, SIGSTOP);
        alternate(ns, rounds);
        if (stalls)
            kill(launcher, SIGCONT);
    }
    return 0;
}
