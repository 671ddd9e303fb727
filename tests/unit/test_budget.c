#include "preload/recorder/budget.h"
#include "preload/recorder/clock.h"
#include "preload/recorder/period.h"
#include "preload/recorder/settings.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define COST_NS 4000

static int64_t now_ns = SECOND_NS;

const struct settings *settings(void)
{
    static const struct settings one_percent = {.budget = 0.01};
    return &one_percent;
}

/* The percentage of a hundred seconds that timing takes, with launches that far apart. */
static float percent_spent(int64_t spacing_ns)
{
    int64_t spent_ns = 0;

    for (int64_t until_ns = now_ns + 100 * SECOND_NS; now_ns < until_ns; now_ns += spacing_ns)
        spent_ns += budget_admits(1, now_ns, COST_NS) ? COST_NS : 0;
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

static int count_timed_copies(uint64_t bytes, bool has_host_end)
{
    int timed = 0;

    for (int i = 0; i < 10000; i++)
        timed += budget_admits(budget_expect_transfer(bytes, has_host_end),
                               now_ns += 10 * MICROSECOND_NS, COST_NS);
    return timed;
}

static void a_copy_is_always_timed_if_its_size_makes_it_long(void **state)
{
    (void)state;
    percent_spent(10 * MICROSECOND_NS);
    assert_int_equal(count_timed_copies(64 << 20, true), 10000);
    assert_in_range(count_timed_copies(64 << 20, false), 100, 400);
    assert_in_range(count_timed_copies(4, true), 0, 100);
}

/* A step has layers on the way forward and back, and every tenth also logs. Returns its launches.
 */
static size_t training_step(size_t number, size_t layers, const struct kernel *step[])
{
    static struct kernel kernels[40];
    size_t count = 0;

    step[count++] = NULL;
    for (size_t i = 0; i < 10 * layers; i++)
        step[count++] = &kernels[i % 10];
    step[count++] = &kernels[10];
    for (size_t i = 0; i < 20 * layers; i++)
        step[count++] = &kernels[11 + i % 20];
    step[count++] = &kernels[31];
    for (size_t i = 0; number % 10 == 0 && i < 4; i++)
        step[count++] = &kernels[32 + i];
    return count;
}

static void check_bursts_of_whole_steps(size_t layers)
{
    const struct kernel *step[4096];
    size_t usual = training_step(1, layers, step), length = 0, bursts = 0;

    for (size_t number = 0; number < 4000; number++) {
        for (size_t i = 0, count = training_step(number, layers, step); i < count; i++) {
            period_count(step[i]);
            if (budget_admits(1, now_ns += 20 * MICROSECOND_NS, COST_NS)) {
                length++;
                continue;
            }
            if (length > 1 && number > 400) {
                assert_in_range(length, usual, usual + 4);
                bursts++;
            }
            length = 0;
        }
    }
    assert_in_range(bursts, 18, 27); /* an eighth of 1% pays for one step in 160 */
}

static void a_burst_is_one_iteration_and_follows_a_change_of_loop(void **state)
{
    (void)state;
    check_bursts_of_whole_steps(6);
    check_bursts_of_whole_steps(96);
    check_bursts_of_whole_steps(48);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bursts_get_what_counting_leaves_within_limits),
        cmocka_unit_test(a_launch_after_a_long_pause_is_always_timed),
        cmocka_unit_test(a_copy_is_always_timed_if_its_size_makes_it_long),
        cmocka_unit_test(a_burst_is_one_iteration_and_follows_a_change_of_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
