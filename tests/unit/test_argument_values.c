/* Which runs of values count as a change of an argument. Sample i is taken at time i. */
#include "preload/arguments/values.h"
#include "tests/unit/sample_trace.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    SAMPLES = 400,
    HALFWAY = SAMPLES / 2,
    RUNS = 200
};

/* Values are drawn from `count` of them, from `first` on. With no count each is new. */
struct set {
    uint32_t first, count;
};

struct tally {
    int runs_changed_halfway, other_changes;
};

static struct tally play(struct set before, struct set after)
{
    struct tally tally = {0};
    uint64_t seed = 1;

    for (int run = 0; run < RUNS; run++) {
        struct values values = {0};
        bool is_found = false;

        values_begin(&values, (struct sighting){.value = before.first}, 1);
        for (int i = 1; i < SAMPLES; i++) {
            struct set set = i < HALFWAY ? before : after;
            uint32_t value =
                set.first + (set.count ? sample_random(&seed) % set.count : (uint64_t)i);
            struct value_change change;

            if (!values_add(&values, (struct sighting){value, false, i, i - 1}, &change))
                continue;
            bool is_halfway = change.moment.from_ns < HALFWAY && change.moment.until_ns >= HALFWAY;
            is_found |= is_halfway;
            tally.other_changes += !is_halfway;
        }
        tally.runs_changed_halfway += is_found;
    }
    return tally;
}

static void test_one_value_that_becomes_another_is_placed_exactly(void **state)
{
    struct tally tally = play((struct set){64, 1}, (struct set){71, 1});

    (void)state;
    assert_int_equal(tally.runs_changed_halfway, RUNS);
    assert_int_equal(tally.other_changes, 0);
}

static void test_sets_that_go_grow_or_shrink_are_changes(void **state)
{
    static const struct set pairs[][2] = {
        {{10, 3}, {20, 3}}, {{10, 1}, {10, 2}}, {{10, 2}, {10, 1}}, {{10, 1}, {20, 0}}};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        assert_in_range(play(pairs[i][0], pairs[i][1]).runs_changed_halfway, RUNS * 9 / 10, RUNS);
}

static void test_counters_and_values_that_take_turns_are_no_change(void **state)
{
    static const uint32_t counts[] = {0, 1, 2, 3, 6, 7, 24, 1000};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        struct set set = {10, counts[i]};
        struct tally tally = play(set, set);

        assert_in_range(tally.runs_changed_halfway + tally.other_changes, 0, RUNS / 50);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_one_value_that_becomes_another_is_placed_exactly),
        cmocka_unit_test(test_sets_that_go_grow_or_shrink_are_changes),
        cmocka_unit_test(test_counters_and_values_that_take_turns_are_no_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
