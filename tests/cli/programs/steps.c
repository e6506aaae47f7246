/* A small program with known regions, for the tests of `run`. */
#include "scenario.h"

#include <time.h>

static long long now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* Two loads, each with three parses. */
static void nested(void) {
    for (int i = 0; i < 2; i++) {
        PERFREGION_SCOPE("load");
        CALL_REGION("parse", 3);
    }
    CALL_REGION("save", 1);
}

/* Prints the time just outside and just inside each edge, so that no load on the machine matters.
 */
static void timed(void) {
    for (int i = 0; i < 200; i++) {
        long long before = now_ns(), start, end;
        {
            PERFREGION_SCOPE("wait");
            start = now_ns();
            while ((end = now_ns()) - start < 20000 + 1000LL * i)
                continue;
        }
        printf("%lld %lld %lld %lld\n", before, start, end, now_ns());
    }
}

static void pauses(void) {
    for (int i = 0; i < 3; i++) {
        PERFREGION_SCOPE("paused");
        perfregion_pause();
        perfregion_resume();
    }
}

static void no_region(void) {}

/* Rank N makes N + 1 calls. */
static void by_rank(void) {
    const char *rank = getenv(*arguments);
    CHECK(rank);
    CALL_REGION("work", atoi(rank) + 1);
}

static void wait_for_input(void) {
    CHECK(write(STDOUT_FILENO, "ready\n", 6) == 6);
    getchar();
}

static void waits(void) {
    CALL_REGION("before", atol(arguments[0]));
    wait_for_input();
    CALL_REGION("after", atol(arguments[1]));
    wait_for_input();
}

SCENARIO_MAIN(SCENARIO(nested), SCENARIO(timed), SCENARIO(pauses), SCENARIO(no_region),
              SCENARIO(by_rank), SCENARIO(waits))
