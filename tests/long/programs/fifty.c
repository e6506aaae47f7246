/* Fifty regions of equal work. The last does so many percent more as the argument says. */
#include <perfregion/perfregion.h>

#include <stdio.h>
#include <stdlib.h>

enum { REGIONS = 50, ROUNDS = 4, STEPS = 20000 };

int main(int argc, char **argv) {
    long percent = strtol(argv[argc - 1], NULL, 10);
    unsigned value = 1;
    for (int call = 0; call < ROUNDS * REGIONS; call++) {
        char name[16];
        snprintf(name, sizeof name, "r%d", call % REGIONS);
        long steps = STEPS + (call % REGIONS == REGIONS - 1 ? STEPS * percent / 100 : 0);
        perfregion_token token = perfregion_begin(name);
        for (long step = 0; step < steps; step++) {
            value = value * value + 1;
            __asm__ volatile("" : "+r"(value));
        }
        perfregion_end(token);
    }
    return 0;
}
