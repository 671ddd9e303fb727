#include "preload/opencl/device_clock.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

#define FAR_AHEAD_NS 1700000000000000000

/* Calls take 0.3 to 2.3 us to reach the device's clock, and one in a hundred 5 ms. Returns the
 * largest error of the offset over all but the first hundred. */
static int64_t worst_error_ns(int64_t drift_ppm, int64_t interval_ns, int calls)
{
    struct device_clock clock = {0};
    unsigned seed = 1;
    int64_t worst_ns = 0, host_ns = 1;
    for (int i = 0; i < calls; i++) {
        int64_t delay_ns = rand_r(&seed) % 100 ? 300 + rand_r(&seed) % 2000 : 5000000;
        int64_t queued_ns = host_ns + delay_ns;
        int64_t ahead_ns = FAR_AHEAD_NS + queued_ns * drift_ppm / 1000000;
        device_clock_learn(&clock, host_ns, queued_ns + ahead_ns);
        if (i >= 100 && llabs(clock.offset_ns + ahead_ns) > worst_ns)
            worst_ns = llabs(clock.offset_ns + ahead_ns);
        host_ns = queued_ns + interval_ns;
    }
    return worst_ns;
}

static void follows_drift_either_way_for_minutes(void **state)
{
    (void)state;
    for (int64_t ppm = -100; ppm <= 100; ppm += 50) {
        assert_in_range(worst_error_ns(ppm, 10000, 2000000), 0, 6000);
        assert_in_range(worst_error_ns(ppm, 1000000, 200000), 0, 8000);
    }
}

static void stays_near_a_clock_that_runs_away(void **state)
{
    (void)state;
    assert_in_range(worst_error_ns(1000, 100000, 200000), 0, 200000);
}

static void recovers_at_once_from_a_jump(void **state)
{
    (void)state;
    struct device_clock clock = {0};
    device_clock_learn(&clock, 1000, 500);
    device_clock_learn(&clock, 2000, 100);
    assert_int_equal(clock.offset_ns, 1900);
    device_clock_learn(&clock, 3000, 1000000);
    device_clock_limit(&clock, 4000, 1000500);
    assert_int_equal(clock.offset_ns, 4000 - 1000500);
}

static void corrections_keep_a_stream_in_order(void **state)
{
    (void)state;
    struct stream_end last = {0};
    assert_int_equal(device_clock_follow(&(struct device_clock){.offset_ns = 900}, &last, 50, 100),
                     950);
    const struct device_clock corrected = {.offset_ns = 700};
    assert_int_equal(device_clock_follow(&corrected, &last, 110, 200), 1000);
    assert_int_equal(device_clock_follow(&corrected, &last, 900, 950), 1600);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_drift_either_way_for_minutes),
        cmocka_unit_test(stays_near_a_clock_that_runs_away),
        cmocka_unit_test(recovers_at_once_from_a_jump),
        cmocka_unit_test(corrections_keep_a_stream_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
