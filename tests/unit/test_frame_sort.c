#include "preload/recorder/frame.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* A launch, named by a letter. */
struct given {
    char name;
    uint32_t stream, thread, timer;
    int64_t call_ns, start_ns;
    uint32_t flags;
};

static void assert_sorts_to(const char *expected, const struct given *given)
{
    struct frame frame = {.catalog = trace_catalog_new()};
    for (; given->name; given++) {
        struct trace_lane lane = {.stream = given->stream,
                                  .thread = given->thread,
                                  .timer = given->timer,
                                  .flags = given->flags};
        struct trace_launch launch = {.call_ns = given->call_ns,
                                      .start_ns = given->start_ns,
                                      .shape = (uint32_t)given->name,
                                      .lane = trace_catalog_add_lane(frame.catalog, &lane)};
        trace_batch_add_launches(&frame.batch, &launch, 1);
    }
    frame_sort(&frame);
    char names[16] = "";
    for (size_t i = 0; i < frame.batch.launches.count; i++)
        names[i] = (char)frame.batch.launches.rows[i].shape;
    assert_string_equal(names, expected);
    trace_batch_free(&frame.batch);
    trace_catalog_free(frame.catalog);
}

#define ASSERT_SORTS_TO(expected, ...) \
    assert_sorts_to(expected, (const struct given[]){__VA_ARGS__, {0}})

static void streams_are_merged_by_call_time(void **state)
{
    (void)state;
    ASSERT_SORTS_TO("acbd", {'a', 1, 1, TRACE_TIMER_OPENCL, 10, 90, 0},
                    {'b', 1, 1, TRACE_TIMER_OPENCL, 30, 95, 0},
                    {'c', 2, 1, TRACE_TIMER_OPENCL, 20, 25, 0},
                    {'d', 2, 1, TRACE_UNTIMED_BUDGET, 40, TRACE_UNKNOWN, 0});
}

static void a_stream_of_two_threads_goes_by_the_device(void **state)
{
    (void)state;
    ASSERT_SORTS_TO("cxabd", {'a', 1, 1, TRACE_TIMER_CUPTI, 10, 60, 0},
                    {'b', 1, 1, TRACE_TIMER_CUPTI, 30, 70, 0},
                    {'x', 2, 3, TRACE_TIMER_CUPTI, 15, 99, 0},
                    {'c', 1, 2, TRACE_TIMER_CUPTI, 20, 50, 0},
                    {'d', 1, 2, TRACE_TIMER_CUPTI, TRACE_UNKNOWN, 80, 0});
}

static void a_graph_timed_by_events_stays_before_its_kernels(void **state)
{
    (void)state;
    ASSERT_SORTS_TO("xgabc", {'g', 1, 1, TRACE_TIMER_EVENTS, 20, 50, 0},
                    {'a', 1, 1, TRACE_UNTIMED_IN_GRAPH, 20, TRACE_UNKNOWN, 0},
                    {'b', 1, 1, TRACE_UNTIMED_IN_GRAPH, 20, TRACE_UNKNOWN, 0},
                    {'c', 1, 2, TRACE_TIMER_EVENTS, 19, 60, 0},
                    {'x', 2, 1, TRACE_TIMER_EVENTS, 10, 70, 0});
}

static void an_unordered_queue_goes_by_its_calls(void **state)
{
    (void)state;
    ASSERT_SORTS_TO("ba", {'a', 1, 1, TRACE_TIMER_OPENCL, 20, 30, TRACE_LANE_UNORDERED},
                    {'b', 1, 1, TRACE_TIMER_OPENCL, 10, 40, TRACE_LANE_UNORDERED});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(streams_are_merged_by_call_time),
        cmocka_unit_test(a_stream_of_two_threads_goes_by_the_device),
        cmocka_unit_test(a_graph_timed_by_events_stays_before_its_kernels),
        cmocka_unit_test(an_unordered_queue_goes_by_its_calls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
