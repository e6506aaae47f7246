/* Regions that only the plugins make. */
#include "scenario.h"

__attribute__((perf_region)) static int whole_function(int leave_early) {
    inside();
    if (leave_early)
        return 1;
    inside();
    return 0;
}

/* 150 calls inside from the function, and 50 from the statement. */
static void mixed(void) {
    for (int i = 0; i < 100; i++) {
        outside();
        whole_function(i % 2);
        outside();
#pragma perf region "statement"
        {
            if (i % 2)
                continue;
            inside();
        }
        outside();
    }
    outside();
}

__attribute__((perf_region)) static long fib(int n) {
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

static void recursive(void) {
    static volatile int n = 30;
    CHECK(fib(n) == 832040);
}

SCENARIO_MAIN(SCENARIO(mixed), SCENARIO(recursive))
