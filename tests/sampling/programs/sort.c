/* Time spent in a callback of libc's qsort, under an inlined function. */
#include "burn.h"

#include <perfregion/perfregion.h>
#include <stdlib.h>

enum { COUNT = 20000 };

static int numbers[COUNT];

NOINLINE int compare(const void *a, const void *b) {
    spin(10);
    return *(const int *)a - *(const int *)b;
}

ALWAYS_INLINE void sort_inlined(void) {
    qsort(numbers, COUNT, sizeof *numbers, compare); /* line of qsort */
}

NOINLINE void shuffle_and_sort(void) {
    for (int i = 0; i < COUNT; i++)
        numbers[i] = i * 7919 % COUNT;
    sort_inlined(); /* line of sort_inlined */
    KEEP_FRAME();
}

int main(void) {
    PERFREGION_SCOPE("sort");
    while (thread_cpu_ns() < 300000000)
        shuffle_and_sort();
    return 0;
}
