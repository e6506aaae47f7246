// The cost of one suspension and resumption of a marked coroutine, beside that of an empty region.
// Usage: coroutine TURNS. Prints the least nanoseconds per turn that any batch took.
#include "../../plugin/programs/coroutines.h"

#include <perfregion/perfregion.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

__attribute__((noinline, aligned(64))) static void compute(int steps) {
    for (unsigned long value = 1; steps--; value *= value)
        __asm__ volatile("" : "+r"(value));
}

PERFREGION_FUNCTION __attribute__((noinline)) static void region() {
    __asm__ volatile("");
}

template <int steps> PERFREGION_FUNCTION __attribute__((noinline)) Lazy yields() {
    for (;;) {
        if (steps)
            compute(steps);
        co_yield 0;
    }
}

template <class Turn> static void measure(const char *name, long turns, Turn turn) {
    std::chrono::duration<double, std::nano> least = std::chrono::hours(1);
    for (int batch = 0; batch < 15; batch++) {
        auto start = std::chrono::steady_clock::now();
        for (long i = 0; i < turns; i++)
            turn();
        least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
    }
    std::printf("%s %f\n", name, least.count() / double(turns));
}

int main(int, char **argv) {
    long turns = std::atol(argv[1]);
    measure("region", turns, region);
    measure("empty", turns, [call = yields<0>()] { call.resume(); });
    measure("working", turns, [call = yields<100>()] { call.resume(); });
}
