/* Recursion, and more depth, names and calls than anyone needs. */
#include "scenario.h"

static NOINLINE void pong(long depth);

static NOINLINE void ping(long depth) {
    PERFREGION_SCOPE("ping");
    if (depth > 1)
        pong(depth - 1);
    else
        CALL_REGION("bottom", 1);
}

static NOINLINE void pong(long depth) {
    PERFREGION_SCOPE("pong");
    ping(depth - 1);
}

static void recurses(void) {
    ping(atol(*arguments));
    outside();
    ping(1);
}

static perfregion_token begin_numbered(int number) {
    char name[32];
    snprintf(name, sizeof name, "r%d", number);
    return perfregion_begin(name);
}

static void nest(int level, int depth) {
    perfregion_token token = begin_numbered(level);
    if (level < depth)
        nest(level + 1, depth);
    inside();
    perfregion_end(token);
}

static void nests(void) {
    nest(1, atoi(*arguments));
    outside();
}

static void many_names(void) {
    for (int i = 1, count = atoi(*arguments); i <= count; i++) {
        perfregion_token token = begin_numbered(i);
        if (i == 1 || i == count)
            inside();
        perfregion_end(token);
    }
    outside();
}

static void named_by_arguments(void) {
    for (char **name = arguments; *name; name++) {
        perfregion_token token = perfregion_begin(*name);
        memset(*name, '#', strlen(*name));
        inside();
        perfregion_end(token);
    }
}

static void prints_peak_memory(void) {
    for (long i = atol(*arguments); i > 0; i--) {
        PERFREGION_SCOPE("tiny");
    }
    printf("%ld\n", peak_kilobytes());
}

SCENARIO_MAIN(SCENARIO(recurses), SCENARIO(nests), SCENARIO(many_names),
              SCENARIO(named_by_arguments), SCENARIO(prints_peak_memory))
