#include "analyzer/model/host_log.h"
#include "tests/unit/sample_trace.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define MS INT64_C(1000000)

enum {
    ROWS = 1500000,
    ROWS_A_BATCH = 1000,
    BOUND = 1 << 19,
};

/* A wait of 1 ms in every 10, and one collection of 900 ms halfway. */
static struct host_log log_of_hours(bool threads_come_and_go)
{
    struct sample sample = sample_new();
    struct host_log log = {0};

    for (int64_t i = 0; i < ROWS; i++) {
        int64_t ns = i == ROWS / 2 ? 900 * MS : MS;
        struct trace_activity row = {
            .time_ns = i * 10 * MS,
            .duration_ns = ns,
            .busy_ns = ns,
            .count = 1,
            .kind = i == ROWS / 2 ? TRACE_ACTIVITY_GC : TRACE_ACTIVITY_SYNC,
            .thread = threads_come_and_go ? i : 7,
            .stack_ns = TRACE_UNKNOWN,
        };

        assert_true(trace_batch_add_activities(&sample.batch, &row, 1));
        if ((i + 1) % ROWS_A_BATCH == 0) {
            host_log_add(&log, &sample.batch, sample.catalog);
            trace_batch_clear(&sample.batch);
        }
    }
    sample_free(&sample);
    return log;
}

static void check_totals_and_stall(struct host_log log)
{
    double waits = 0;
    int64_t stall_at_ns = 0;

    assert_in_range(log.spells.count, 1, BOUND);
    for (const struct spell *spell = log.spells.items; spell < log.spells.items + log.spells.count;
         spell++)
        if (log.activities.items[spell->activity].detail == DETAIL_GC)
            stall_at_ns = spell->from_ns;
        else
            waits += spell->count;
    assert_int_equal((int64_t)waits, ROWS - 1);
    assert_int_equal(stall_at_ns, 10 * MS * (ROWS / 2));
    host_log_free(&log);
}

static void a_long_run_keeps_its_totals_and_its_stalls_in_bounded_memory(void **state)
{
    (void)state;
    check_totals_and_stall(log_of_hours(false));
}

static void so_does_one_whose_threads_come_and_go(void **state)
{
    (void)state;
    check_totals_and_stall(log_of_hours(true));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_run_keeps_its_totals_and_its_stalls_in_bounded_memory),
        cmocka_unit_test(so_does_one_whose_threads_come_and_go),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
