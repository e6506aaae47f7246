/* A program that profiles itself: no annotations, no plugin and no launcher.
 *
 *     cc -O2 -g profiler.c -lperfregion-profile && ./a.out
 *
 * Then open profiles/sort/flamegraph.svg in a browser. */
#include <perfregion/profile.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1000000 };

static int numbers[COUNT];

static int compare(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

static void fill_and_sort(void) {
    for (int i = 0; i < COUNT; i++)
        numbers[i] = rand() % COUNT;
    qsort(numbers, COUNT, sizeof *numbers, compare);
}

static int fail(const perfregion_error *error) {
    fprintf(stderr, "%s\n", error->message);
    return 1;
}

int main(void) {
    perfregion_profiler_options options = {.size = sizeof options, .title = "Sorting"};
    perfregion_error error;
    perfregion_profiler *profiler = perfregion_profiler_start(&options, &error);
    if (!profiler)
        return fail(&error);

    fill_and_sort();

    if (perfregion_profiler_stop(profiler, "profiles/sort", &error) != 0)
        return fail(&error);
    puts("wrote flamegraph.svg and profile.pb in profiles/sort");
    return 0;
}
