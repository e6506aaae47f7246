/* Short, hot regions whose true counts are known. */
#include "../../counters/programs/workloads.h"

#include <setjmp.h>

static volatile char *page;

/* One page fault. */
static void touch(void) {
    madvise((void *)page, bytes_of(1), MADV_DONTNEED);
    *page = 1;
}

static void prepare(void) {
    warm_up();
    page = fresh_pages(1, 0);
    touch();
}

/* Every 64th call is a hundred times slower than the rest, and has a page fault. */
static void periodic(void) {
    prepare();
    PERFREGION_SCOPE("loop");
    for (long call = 0; call < 64 * 200000L; call++) {
        PERFREGION_SCOPE("step");
        if (call % 64 == 0)
            touch();
        perfregion_work("steps", 1);
    }
}

static NOINLINE void pong(int depth);

static NOINLINE void ping(int depth) {
    PERFREGION_SCOPE("ping");
    CALL_REGION("leaf", 2);
    if (depth)
        pong(depth);
}

static NOINLINE void pong(int depth) {
    PERFREGION_SCOPE("pong");
    ping(depth - 1);
}

static jmp_buf landing;

static NOINLINE void jump(void) {
    PERFREGION_SCOPE("jumps");
    longjmp(landing, 1);
}

static NOINLINE void jump_and_land(void) {
    PERFREGION_SCOPE("lands");
    if (!setjmp(landing))
        jump();
}

static void mixed(void) {
    prepare();
    PERFREGION_SCOPE("all");
    for (int round = 0; round < 200000; round++) {
        ping(3);
        jump_and_land();
        if (round % 2000 == 0) {
            PERFREGION_SCOPE("rare");
            touch();
        }
        if (round % 100 == 0) {
            PERFREGION_SCOPE("long");
            burn(100000);
        }
    }
}

SCENARIO_MAIN(SCENARIO(periodic), SCENARIO(mixed))
