/* Calls the `run` of an object that is linked with it. */
#include "scenario.h"

void run(void (*work)(void));

static void calls_run(void) {
    run(inside);
    outside();
}

SCENARIO_MAIN(SCENARIO(calls_run))
