#include "analyzer/base/units.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static void assert_reads(struct label label, const char *text)
{
    assert_string_equal(label.text, text);
}

static void durations_have_three_digits_even_where_rounding_carries(void **state)
{
    (void)state;
    assert_reads(format_duration(577), "577 ns");
    assert_reads(format_duration(999.6), "1.00 us");
    assert_reads(format_duration(9996), "10.0 us");
    assert_reads(format_duration(99.96e6), "100 ms");
    assert_reads(format_duration(-1.37e6), "-1.37 ms");
    assert_reads(format_duration(750e9), "12.5 min");
    assert_reads(format_duration(8.64e14), "10.0 days");
    assert_reads(format_duration(NAN), "-");
    assert_reads(format_duration(INFINITY), "-");
}

static void late_moments_keep_their_seconds(void **state)
{
    (void)state;
    assert_reads(format_moment(2e9), "2.00 s");
    assert_reads(format_moment(179.7e9), "3 min 00 s");
    assert_reads(format_moment(3723e9), "1 h 02 min 03 s");
}

static void shares_never_round_to_none_or_all(void **state)
{
    (void)state;
    assert_reads(format_share(0), "0%");
    assert_reads(format_share(1e-6), "<0.1%");
    assert_reads(format_share(0.004), "0.4%");
    assert_reads(format_share(0.08), "8%");
    assert_reads(format_share(0.99999), "99.9%");
    assert_reads(format_share(1), "100%");
}

static void ratios_counts_and_sizes_read_naturally(void **state)
{
    (void)state;
    assert_reads(format_ratio(1.15), "+15%");
    assert_reads(format_ratio(0.8), "-20%");
    assert_reads(format_ratio(1.999), "2.0x");
    assert_reads(format_ratio(52.4), "52x");
    assert_reads(format_count(999), "999");
    assert_reads(format_count(UINT64_MAX), "18,446,744,073,709,551,615");
    assert_reads(format_bytes(1.5 * 1024 * 1024), "1.50 MiB");
}

static int64_t parsed(const char *text)
{
    int64_t ns;

    return parse_duration(text, &ns) ? ns : -1;
}

static void times_are_read_as_they_are_shown_or_typed(void **state)
{
    (void)state;
    assert_int_equal(parsed("1.5"), 1500000000);
    assert_int_equal(parsed("250ms"), 250000000);
    assert_int_equal(parsed("2m"), 120000000000);
    assert_int_equal(parsed("1 H 02 min 03 s"), 3723000000000);
    assert_int_equal(parsed(""), -1);
    assert_int_equal(parsed("1h 2"), -1);
    assert_int_equal(parsed("1:30"), -1);
    assert_int_equal(parsed("nan"), -1);
    assert_int_equal(parsed("1e30 days"), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations_have_three_digits_even_where_rounding_carries),
        cmocka_unit_test(late_moments_keep_their_seconds),
        cmocka_unit_test(shares_never_round_to_none_or_all),
        cmocka_unit_test(ratios_counts_and_sizes_read_naturally),
        cmocka_unit_test(times_are_read_as_they_are_shown_or_typed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
