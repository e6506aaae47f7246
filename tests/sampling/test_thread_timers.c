#include "base/clock.h"
#include "collectors/sampling/thread_timers.h"
#include "events/sample_ring.h"
#include "support/unit.h"

/* No period that is drawn is as long as the first. */
enum { NOMINAL_NS = 1000000, FIRST_PERIOD_NS = 2 * NOMINAL_NS };

static void a_sample_is_worth_the_period_that_it_was_taken_at(void **state) {
    (void)state;
    struct sample_timer timer = {.period_ns = FIRST_PERIOD_NS};
    struct thread_timers timers = {.nominal_ns = NOMINAL_NS, .count = 1, .each = &timer};
    struct sample_event event = {.cpu = -1, .period_ns = FIRST_PERIOD_NS};
    if (!sample_event_open(&event, &timer.handle, NULL))
        skip();
    const struct timer_sample early = {-1, clock_ns() - 1, FIRST_PERIOD_NS};
    while (!timers.has_stale_timer)
        thread_timers_weigh(&timers, early);
    thread_timers_vary(&timers);
    assert_int_not_equal(timer.period_ns, FIRST_PERIOD_NS);

    /* These came while the ring was being drained. The first also gets what the timer forgot. */
    assert_int_equal(thread_timers_weigh(&timers, early), FIRST_PERIOD_NS * 3 / 2);
    for (int i = 0; i < 50; i++)
        assert_int_equal(thread_timers_weigh(&timers, early), FIRST_PERIOD_NS);
    assert_false(timers.has_stale_timer);
    const struct timer_sample late = {-1, clock_ns(), FIRST_PERIOD_NS};
    assert_int_equal(thread_timers_weigh(&timers, late), timer.period_ns);
    thread_timers_close(&timers);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sample_is_worth_the_period_that_it_was_taken_at)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
