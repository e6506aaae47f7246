/* One region with three stages, whose lengths the arguments give in millions of steps. */
#include <perfregion/perfregion.h>

#include <stdlib.h>

#define STAGE(name)                                                                                \
    static __attribute__((noinline)) unsigned name(long steps, unsigned value) {                   \
        for (long step = 0; step < steps; step++) {                                                \
            value = value * value + sizeof #name;                                                  \
            __asm__ volatile("" : "+r"(value));                                                    \
        }                                                                                          \
        return value;                                                                              \
    }

STAGE(parse)
STAGE(validate)
STAGE(emit)

static long steps_of(const char *millions) {
    return strtol(millions, NULL, 10) * 1000000;
}

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    PERFREGION_SCOPE("request");
    volatile unsigned result =
        emit(steps_of(argv[3]), validate(steps_of(argv[2]), parse(steps_of(argv[1]), 1)));
    (void)result;
    return 0;
}
