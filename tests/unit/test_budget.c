#include "preload/recorder/budget.h"
#include "preload/recorder/clock.h"
#include "preload/recorder/settings.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define COST_NS 4000

const struct settings *settings(void)
{
    static const struct settings one_percent = {.budget = 0.01};
    return &one_percent;
}

/* The percentage of a hundred seconds that timing takes, with launches that far apart. */
static float percent_spent(int64_t spacing_ns)
{
    static int64_t now_ns = SECOND_NS;
    int64_t spent_ns = 0;

    for (int64_t until_ns = now_ns + 100 * SECOND_NS; now_ns < until_ns; now_ns += spacing_ns)
        spent_ns += budget_admits(NULL, now_ns, COST_NS) ? COST_NS : 0;
    return (float)spent_ns / SECOND_NS;
}

static void bursts_get_what_counting_leaves_within_limits(void **state)
{
    (void)state;
    assert_float_equal(percent_spent(200 * MICROSECOND_NS), 0.5, 0.04);
    assert_float_equal(percent_spent(70 * MICROSECOND_NS), 1 - 50 / 70., 0.03);
    assert_float_equal(percent_spent(10 * MICROSECOND_NS), 0.125, 0.02);
}

static void a_launch_after_a_long_pause_is_always_timed(void **state)
{
    (void)state;
    percent_spent(10 * MICROSECOND_NS);
    assert_float_equal(percent_spent(800 * MICROSECOND_NS), 0.5, 0.0001);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bursts_get_what_counting_leaves_within_limits),
        cmocka_unit_test(a_launch_after_a_long_pause_is_always_timed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
