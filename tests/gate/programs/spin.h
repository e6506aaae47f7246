#ifndef PERFREGION_TESTS_SPIN_H
#define PERFREGION_TESTS_SPIN_H

#include <time.h>

/* Burns CPU time in the function that uses it, at any level of optimisation. */
#define SPIN(milliseconds)                                                                         \
    for (clock_t end = clock() + (milliseconds) * (CLOCKS_PER_SEC / 1000); clock() < end;)         \
        for (volatile int turn = 0; turn < 1000000; turn++)

#endif
