/* Which launches get a stack, over simulated time. */
#include "analyzer/base/memory.h"
#include "preload/callsite/schedule.h"
#include "preload/recorder/clock.h"
#include "preload/recorder/recorder.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <stdlib.h>

#define CAPTURE_NS (200 * MICROSECOND_NS) /* a deep stack, with nothing cached */

static int64_t now_ns = 1000 * SECOND_NS, spent_ns, stall_ns;

int64_t recorder_now_ns(void)
{
    return now_ns;
}

static bool launch(struct kernel *kernel, int64_t pause_ns)
{
    now_ns += pause_ns;
    if (!schedule_is_due(kernel, now_ns, &stall_ns))
        return false;
    schedule_charge(kernel, now_ns, stall_ns, CAPTURE_NS);
    spent_ns += CAPTURE_NS;
    now_ns += CAPTURE_NS;
    schedule_resume(now_ns);
    return true;
}

static int rest(void **state)
{
    (void)state;
    now_ns += 3600 * SECOND_NS;
    schedule_resume(now_ns);
    spent_ns = 0;
    return 0;
}

static struct kernel *nth(void *kernels, size_t index)
{
    return (struct kernel *)((char *)kernels + index * sizeof(struct kernel));
}

static void a_kernel_gets_its_first_stacks_and_then_few(void **state)
{
    static struct kernel kernel;
    int later = 0;

    (void)state;
    assert_true(launch(&kernel, MICROSECOND_NS));
    assert_true(launch(&kernel, MICROSECOND_NS));
    for (int64_t end_ns = now_ns + 3600 * SECOND_NS; now_ns < end_ns;)
        later += launch(&kernel, 500 * MICROSECOND_NS);
    assert_in_range(later, 10, 20);
}

static void a_flood_of_kernels_costs_little_and_leaves_stalls_their_stacks(void **state)
{
    const size_t count = 100000;
    void *kernels = xcalloc(count, sizeof(struct kernel));
    const int64_t run_ns = 100 * SECOND_NS;

    (void)state;
    for (int64_t end_ns = now_ns + run_ns, i = 0; now_ns < end_ns; i++)
        launch(nth(kernels, i % count), 10 * MICROSECOND_NS);
    assert_in_range(spent_ns, run_ns / 1000, run_ns / 500);
    assert_true(launch(nth(kernels, 0), 50 * MILLISECOND_NS));
    assert_int_equal(stall_ns, 50 * MILLISECOND_NS);
    free(kernels);
}

static void a_burst_of_work_after_idle_time_repeats_one_stack(void **state)
{
    const size_t count = 300;
    void *kernels = xcalloc(count, sizeof(struct kernel));

    (void)state;
    for (size_t i = 0; i < count; i++)
        nth(kernels, i)->stacks_taken = 1;
    for (int64_t end_ns = now_ns + 100 * MILLISECOND_NS, i = 0; now_ns < end_ns; i++)
        launch(nth(kernels, i % count), 20 * MICROSECOND_NS);
    assert_int_equal(spent_ns, CAPTURE_NS);
    free(kernels);
}

static void every_kernel_of_a_long_loop_gets_a_stack(void **state)
{
    const size_t count = 300;
    void *kernels = xcalloc(count, sizeof(struct kernel));

    (void)state;
    for (int64_t end_ns = now_ns + 45 * SECOND_NS, i = 0; now_ns < end_ns; i++)
        launch(nth(kernels, i % count), 20 * MICROSECOND_NS);
    for (size_t i = 0; i < count; i++)
        assert_true(nth(kernels, i)->stacks_taken > 0);
    free(kernels);
}

static void a_wait_in_every_step_is_usual_and_hides_no_stall_elsewhere(void **state)
{
    static struct kernel first = {.next_stack_ns = INT64_MAX}, next = {.next_stack_ns = INT64_MAX};

    (void)state;
    for (int step = 0; step < 1000; step++)
        assert_true(!launch(&first, 300 * MILLISECOND_NS) || step < 30);
    assert_true(launch(&next, 20 * MILLISECOND_NS));
    assert_true(launch(&first, 600 * MILLISECOND_NS));
}

static void short_stalls_leave_a_long_one_its_stack(void **state)
{
    const size_t count = 500;
    void *kernels = xcalloc(count, sizeof(struct kernel));

    (void)state;
    for (size_t i = 0; i < count; i++)
        launch(nth(kernels, i), 3 * MILLISECOND_NS);
    assert_true(launch(NULL, 30 * MILLISECOND_NS));
    free(kernels);
}

static bool call(struct stratum *stratum, int64_t duration_ns)
{
    now_ns += duration_ns;
    if (!schedule_draws(stratum, now_ns, duration_ns))
        return false;
    schedule_charge_draw(stratum, now_ns, CAPTURE_NS);
    spent_ns += CAPTURE_NS;
    return true;
}

static void each_call_of_a_burst_is_as_likely_to_be_drawn(void **state)
{
    static struct stratum stratum;
    int drawn[4] = {0};

    (void)state;
    for (int step = 0; step < 20000; step++) {
        now_ns += 45 * MILLISECOND_NS;
        for (int i = 0; i < 4; i++)
            drawn[i] += call(&stratum, 10 * MICROSECOND_NS);
    }
    for (int i = 0; i < 4; i++)
        assert_in_range(drawn[i], 1100, 1600);
}

static void a_steady_stratum_is_never_long_without_a_stack(void **state)
{
    static struct stratum stratum;
    int64_t drawn_ns = now_ns;

    (void)state;
    for (int i = 0; i < 100000; i++) {
        drawn_ns = call(&stratum, MILLISECOND_NS) ? now_ns : drawn_ns;
        assert_in_range(now_ns - drawn_ns, 0, 310 * MILLISECOND_NS);
    }
}

static void busy_strata_cost_little_and_leave_long_and_rare_calls_their_stacks(void **state)
{
    static struct stratum busy[4], slow, rare;
    const int seconds = 100;

    (void)state;
    for (int second = 0; second < seconds; second++) {
        for (int i = 0; i < 9400; i++)
            call(&busy[i % 4], 100 * MICROSECOND_NS);
        assert_true(call(&slow, 30 * MILLISECOND_NS));
        assert_true(call(&slow, 30 * MILLISECOND_NS));
        assert_true(call(&rare, MICROSECOND_NS));
    }
    assert_in_range(spent_ns, seconds * SECOND_NS / 500, seconds * SECOND_NS / 350);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_kernel_gets_its_first_stacks_and_then_few, rest),
        cmocka_unit_test_setup(a_flood_of_kernels_costs_little_and_leaves_stalls_their_stacks,
                               rest),
        cmocka_unit_test_setup(a_burst_of_work_after_idle_time_repeats_one_stack, rest),
        cmocka_unit_test_setup(every_kernel_of_a_long_loop_gets_a_stack, rest),
        cmocka_unit_test_setup(a_wait_in_every_step_is_usual_and_hides_no_stall_elsewhere, rest),
        cmocka_unit_test_setup(short_stalls_leave_a_long_one_its_stack, rest),
        cmocka_unit_test_setup(each_call_of_a_burst_is_as_likely_to_be_drawn, rest),
        cmocka_unit_test_setup(a_steady_stratum_is_never_long_without_a_stack, rest),
        cmocka_unit_test_setup(busy_strata_cost_little_and_leave_long_and_rare_calls_their_stacks,
                               rest),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
