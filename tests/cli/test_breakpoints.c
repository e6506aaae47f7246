#include "cli/suggest/breakpoints.h"
#include "support/unit.h"

#include <unistd.h>

__attribute__((noinline)) static void hot(void) {
    __asm__ volatile("");
}

static void a_breakpoint_that_nobody_closes_stops_by_itself(void **state) {
    (void)state;
    const int breakpoint = breakpoint_open(0, (uintptr_t)hot);
    assert_true(breakpoint >= 0);
    for (int call = 0; call < 2 * BREAKPOINT_MOST_HITS; call++)
        hot();
    assert_in_range(breakpoint_read(breakpoint).hits, BREAKPOINT_MOST_HITS,
                    BREAKPOINT_MOST_HITS + 1);
    close(breakpoint);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_breakpoint_that_nobody_closes_stops_by_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
