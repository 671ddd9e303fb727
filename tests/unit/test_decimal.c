#include "analyzer/base/memory.h"
#include "analyzer/input/decimal.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static int64_t parsed(const char *text, uint32_t factor)
{
    int64_t value = 0;

    assert_true(decimal_parse(text, strlen(text), factor, &value));
    return value;
}

static void keeps_digits_that_a_double_loses(void **state)
{
    (void)state;
    assert_int_equal(parsed("1767225600123456.789", 1000), 1767225600123456789);
    assert_int_equal(parsed("1.767225600123456789E9", 1000000000), 1767225600123456789);
    assert_int_equal(parsed("4000000000000000000", 1), DECIMAL_MAX);
    assert_int_equal(parsed("39.0625", 1024), 40000);
}

static void rounds_to_the_nearest(void **state)
{
    (void)state;
    assert_int_equal(parsed(".4999999999999999999999999999999999999999999", 1), 0);
    assert_int_equal(parsed("0.5", 1), 1);
    assert_int_equal(parsed("-2.5", 1), -3);
    assert_int_equal(parsed("+7.", 1), 7);
    assert_int_equal(parsed("1000000000000000000000000000000000000000000e-42", UINT32_MAX),
                     UINT32_MAX);
    assert_int_equal(parsed("9e-99999999999999999999", 1), 0);
    assert_int_equal(parsed("0e99999999999999999999", 1), 0);
}

static void refuses_all_else(void **state)
{
    static const char *const texts[] = {"",   "-",  ".",   "e5",  "1e",     "1e+",          "1.2.3",
                                        " 1", "1 ", "nan", "0x1", "4.1e18", "1e99999999999"};
    int64_t value;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_false(decimal_parse(texts[i], strlen(texts[i]), 1, &value));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keeps_digits_that_a_double_loses),
        cmocka_unit_test(rounds_to_the_nearest),
        cmocka_unit_test(refuses_all_else),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
