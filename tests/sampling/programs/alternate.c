/* Regions of argv[1] nanoseconds, with as much other work between them. */
#include "burn.h"

#include <perfregion/perfregion.h>
#include <stdlib.h>

NOINLINE void inside(uint64_t rounds) {
    spin(rounds);
}

NOINLINE void other_work(uint64_t rounds) {
    spin(rounds + 1);
}

int main(int argc, char **argv) {
    uint64_t ns = argc > 1 ? strtoull(argv[1], NULL, 10) : 20000;
    uint64_t rounds = rounds_per_us() * ns / 1000;
    for (uint64_t done_ns = 0; done_ns < 400000000; done_ns += ns) {
        other_work(rounds);
        PERFREGION_SCOPE("short");
        inside(rounds);
    }
    return 0;
}
