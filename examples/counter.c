/* One counter, with no plugin and no launcher:
 *
 *     cc -O2 counter.c -lperfregion -o counter && ./counter page-faults
 */
#include <perfregion/counter.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { BYTES = 1 << 20 };

static void fill(volatile char *buffer) {
    for (size_t i = 0; i < BYTES; i++)
        buffer[i] = 1;
}

static int count_two_passes(perfregion_counter *counter, char *buffer, perfregion_error *error) {
    for (int pass = 1; pass <= 2; pass++) {
        {
            PERFREGION_COUNTING(counter);
            fill(buffer);
        }
        uint64_t count;
        if (perfregion_counter_set(counter, 0, &count, error) != 0)
            return -1;
        printf("pass %d: %" PRIu64 "\n", pass, count);
    }
    return 0;
}

int main(int argc, char **argv) {
    char *buffer = malloc(BYTES);
    if (!buffer)
        return 1;
    perfregion_error error;
    perfregion_target target = {.size = sizeof target, .scope = PERFREGION_TARGET_THREAD};
    perfregion_counter *counter =
        perfregion_counter_open(argc > 1 ? argv[1] : "page-faults", &target, &error);
    int failed = !counter || count_two_passes(counter, buffer, &error) != 0;
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    perfregion_counter_close(counter);
    free(buffer);
    return failed;
}
