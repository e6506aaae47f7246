#include "base/environment.h"
#include "support/unit.h"

static void a_time_is_a_number_and_a_unit(void **state) {
    (void)state;
    static const struct {
        const char *text;
        uint64_t ns;
    } times[] = {{"7ns", 7},
                 {"200us", 200000},
                 {"200\u00b5s", 200000},
                 {"5 ms", 5000000},
                 {"1.5s", 1500000000},
                 {".25s", 250000000},
                 {"0.1ms", 100000},
                 {"2m", 120000000000},
                 {"2min", 120000000000},
                 {"1h", 3600000000000},
                 {"0s", 0}};
    for (size_t i = 0; i < sizeof times / sizeof *times; i++) {
        uint64_t ns = 1;
        assert_true(parse_time(times[i].text, &ns));
        assert_int_equal(ns, times[i].ns);
    }
}

static void nothing_else_is_a_time(void **state) {
    (void)state;
    static const char *const texts[] = {NULL,   "",       "5",    "ms",   ".s",    "-1s",
                                        "1,5s", "1.2.3s", "1e3s", "5mss", "1m30s", "9999999h"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        assert_false(parse_time(texts[i], &(uint64_t){0}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_time_is_a_number_and_a_unit),
        cmocka_unit_test(nothing_else_is_a_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
