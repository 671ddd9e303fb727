/* What goes into the encoder comes out of the decoder. */
#include "preload/trace/decoder.h"
#include "preload/trace/schema.h"
#include "tests/unit/sample_trace.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_ROW_WORDS 16

/* Often an end of the range, and of any size otherwise. */
static int64_t random_between(uint64_t *seed, int64_t min, int64_t max)
{
    uint64_t span = (uint64_t)max - min, bits = sample_random(seed);

    switch (sample_random(seed) % 8) {
    case 0:
        return min;
    case 1:
        return max;
    default:
        bits >>= sample_random(seed) % 64;
        return min + (span == UINT64_MAX ? bits : bits % (span + 1));
    }
}

static int64_t random_or_unknown(uint64_t *seed, int64_t min, int64_t max)
{
    return sample_random(seed) % 8 ? random_between(seed, min, max) : TRACE_UNKNOWN;
}

static uint32_t random_string(struct sample *sample, uint64_t *seed)
{
    char text[40];
    size_t length = sample_random(seed) % sizeof text;

    for (size_t i = 0; i < length; i++)
        text[i] = 1 + sample_random(seed) % 255;
    return trace_catalog_add_string(sample->catalog, text, length);
}

static void *random_row(struct sample *sample, uint64_t *seed, enum trace_table_id id, void *row)
{
    const struct trace_schema *schema = &trace_schemas[id];

    for (const struct trace_field *field = schema->fields;
         field < schema->fields + schema->field_count; field++) {
        uint64_t value = random_between(seed, INT64_MIN, INT64_MAX);
        if (field->type == TRACE_FIELD_STRING)
            value = random_string(sample, seed);
        else if (field->type == TRACE_FIELD_RANGE)
            value = random_between(seed, field->min, field->max);
        else if (field->type == TRACE_FIELD_OPTIONAL)
            value = random_or_unknown(seed, field->min, field->max);
        trace_field_set(field, row, value);
    }
    return row;
}

static struct sample random_sample(uint64_t seed, size_t launches, size_t shapes)
{
    struct sample sample = sample_new();

    for (size_t i = 0; i < shapes; i++)
        trace_catalog_add_shape(sample.catalog, random_row(&sample, &seed, TRACE_TABLE_shapes,
                                                           &(struct trace_shape){0}));
    for (size_t i = 0; i < 6; i++)
        trace_catalog_add_lane(
            sample.catalog, random_row(&sample, &seed, TRACE_TABLE_lanes, &(struct trace_lane){0}));

    for (size_t i = 0; i < launches; i++) {
        struct trace_launch launch = {
            .call_ns = random_or_unknown(&seed, -TRACE_MAX_TIME_NS, TRACE_MAX_TIME_NS),
            .start_ns = random_or_unknown(&seed, -TRACE_MAX_TIME_NS, TRACE_MAX_TIME_NS),
            .duration_ns = random_between(&seed, 0, TRACE_MAX_DURATION_NS),
            .shape = sample_random(&seed) % trace_catalog_shape_count(sample.catalog),
            .lane = sample_random(&seed) % trace_catalog_lane_count(sample.catalog),
        };
        if (trace_catalog_lanes(sample.catalog)[launch.lane].timer >= TRACE_UNTIMED_BUDGET)
            launch.duration_ns = TRACE_UNKNOWN;
        trace_batch_add_launches(&sample.batch, &launch, 1);
    }
#define X(type, member)                                    \
    for (size_t i = sample_random(&seed) % 40; i > 0; i--) \
        trace_batch_add_##member(&sample.batch,            \
                                 random_row(&sample, &seed, TRACE_TABLE_##member, &(type){0}), 1);
    TRACE_SIDE_TABLES(X)
#undef X
    return sample;
}

static void assert_same_row(enum trace_table_id id, const struct sample *a, const void *row_a,
                            const struct sample *b, const void *row_b)
{
    const struct trace_schema *schema = &trace_schemas[id];

    for (unsigned i = 0; i < schema->field_count; i++) {
        uint64_t x = trace_field_get(&schema->fields[i], row_a);
        uint64_t y = trace_field_get(&schema->fields[i], row_b);
        if (schema->fields[i].type == TRACE_FIELD_STRING)
            assert_string_equal(trace_catalog_string(a->catalog, x),
                                trace_catalog_string(b->catalog, y));
        else
            assert_int_equal(x, y);
    }
}

static void assert_same(const struct sample *a, const struct sample *b)
{
    assert_int_equal(a->batch.launches.count, b->batch.launches.count);
    for (size_t i = 0; i < a->batch.launches.count; i++) {
        const struct trace_launch *x = &a->batch.launches.rows[i], *y = &b->batch.launches.rows[i];
        assert_memory_equal(x, y, offsetof(struct trace_launch, shape));
        assert_same_row(TRACE_TABLE_shapes, a, &trace_catalog_shapes(a->catalog)[x->shape], b,
                        &trace_catalog_shapes(b->catalog)[y->shape]);
        assert_same_row(TRACE_TABLE_lanes, a, &trace_catalog_lanes(a->catalog)[x->lane], b,
                        &trace_catalog_lanes(b->catalog)[y->lane]);
    }
#define X(type, member)                                                       \
    assert_int_equal(a->batch.member.count, b->batch.member.count);           \
    for (size_t i = 0; i < a->batch.member.count; i++)                        \
        assert_same_row(TRACE_TABLE_##member, a, &a->batch.member.rows[i], b, \
                        &b->batch.member.rows[i]);
    TRACE_SIDE_TABLES(X)
#undef X
}

static struct sample decode(struct trace_bytes frame)
{
    struct trace_decoder *decoder = trace_decoder_new();
    struct sample sample = sample_new();
    struct trace_marker marker;

    assert_non_null(frame.data);
    assert_ptr_equal(trace_marker_find(frame.data, frame.size, &marker), frame.data);
    assert_int_equal(frame.size, TRACE_MARKER_BYTES + marker.frame_bytes);
    const uint8_t *packed = (const uint8_t *)frame.data + TRACE_MARKER_BYTES;
    assert_int_equal(trace_decoder_unpack(decoder, &marker, packed, &sample.batch), TRACE_DECODED);
    assert_int_equal(trace_decoder_resolve(decoder, sample.catalog, &sample.batch), TRACE_DECODED);
    trace_decoder_free(decoder);
    return sample;
}

static void assert_holds(struct trace_bytes frame, const struct sample *sample)
{
    struct sample decoded = decode(frame);

    assert_same(sample, &decoded);
    sample_free(&decoded);
}

/* Returns the frame's size. */
static size_t assert_round_trip(struct trace_encoder *encoder, const struct sample *sample)
{
    struct trace_bytes frame = trace_encoder_frame(encoder, sample->catalog, &sample->batch);

    assert_holds(frame, sample);
    return frame.size;
}

static void every_field_of_a_record_has_a_column(void **state)
{
    (void)state;
    for (const struct trace_schema *schema = trace_schemas;
         schema < trace_schemas + TRACE_TABLE_COUNT; schema++) {
        uint64_t row[MAX_ROW_WORDS] = {0}, ones[MAX_ROW_WORDS];
        for (unsigned i = 0; i < schema->field_count; i++)
            trace_field_set(&schema->fields[i], row, UINT64_MAX);
        assert_memory_equal(row, memset(ones, 0xff, sizeof ones), schema->row_size);
    }
}

static void random_batches_survive_and_each_frame_stands_alone(void **state)
{
    for (uint64_t seed = 0; seed < 600; seed++) {
        struct sample sample = random_sample(seed, seed, 1 + seed % 37);
        assert_round_trip(*state, &sample);
        sample_free(&sample);
    }
}

static void the_largest_frame_survives_and_a_larger_is_refused(void **state)
{
    struct sample sample = random_sample(1, TRACE_MAX_FRAME_LAUNCHES + 1, 100000);

    assert_null(trace_encoder_frame(*state, sample.catalog, &sample.batch).data);
    sample.batch.launches.count--;
    assert_round_trip(*state, &sample);
    sample_free(&sample);
}

static void an_empty_batch_survives(void **state)
{
    struct sample sample = sample_new();

    assert_round_trip(*state, &sample);
    sample_free(&sample);
}

static void impossible_launches_are_counted_as_lost(void **state)
{
    struct sample sample = sample_new();

    sample_add_launches(&sample, 0, 1000);
    sample.batch.launches.rows[3].duration_ns = -1;
    sample.batch.launches.rows[4].duration_ns = TRACE_UNKNOWN;
    sample.batch.launches.rows[700].start_ns = INT64_MAX;
    struct sample decoded = decode(trace_encoder_frame(*state, sample.catalog, &sample.batch));

    assert_int_equal(decoded.batch.launches.count, 997);
    assert_int_equal(decoded.batch.launches.rows[3].call_ns, SAMPLE_CALL_NS(5));
    assert_int_equal(decoded.batch.launches.rows[996].call_ns, SAMPLE_CALL_NS(999));
    assert_int_equal(decoded.batch.losses.count, 1);
    assert_int_equal(decoded.batch.losses.rows[0].launches, 3);
    sample_free(&sample);
    sample_free(&decoded);
}

static void untimed_graph_nodes_are_nearly_free(void **state)
{
    struct sample sample = sample_new();
    struct trace_lane node = {.timer = TRACE_UNTIMED_IN_GRAPH, .flags = TRACE_LANE_IN_GRAPH};

    sample_add_launches(&sample, 0, 60000);
    for (size_t i = 0; i < sample.batch.launches.count; i++) {
        struct trace_launch *launch = &sample.batch.launches.rows[i];
        if (i % 300)
            *launch =
                (struct trace_launch){launch[-1].call_ns, TRACE_UNKNOWN, TRACE_UNKNOWN,
                                      launch->shape, trace_catalog_add_lane(sample.catalog, &node)};
    }
    assert_in_range(assert_round_trip(*state, &sample), 1, 60000 / 10);
    sample_free(&sample);
}

static void the_catalog_gives_equal_values_equal_ids(void **state)
{
    struct sample sample = sample_new();
    char text[16];

    (void)state;
    for (int round = 0; round < 3; round++) {
        if (round == 2)
            trace_catalog_clear(sample.catalog);
        for (uint32_t i = 1; i < 5000; i++) {
            snprintf(text, sizeof text, "k%u", round == 2 ? 5000 - i : i);
            assert_int_equal(sample_string(&sample, text), i);
            assert_string_equal(trace_catalog_string(sample.catalog, i), text);
            assert_int_equal(
                trace_catalog_add_shape(sample.catalog, &(struct trace_shape){.bytes = i}), i - 1);
        }
    }
    assert_int_equal(sample_string(&sample, ""), 0);
    assert_int_equal(trace_catalog_add_string(sample.catalog, "k1\0more", 7), 5000);
    assert_memory_equal(trace_catalog_string(sample.catalog, 5000), "k1\0more", 8);
    sample_free(&sample);
}

static void the_catalog_refuses_a_string_over_the_limit(void **state)
{
    struct sample sample = sample_new();
    char *text = memset(xcalloc(TRACE_MAX_STRING_BYTES + 1, 1), 'x', TRACE_MAX_STRING_BYTES + 1);

    (void)state;
    assert_int_equal(trace_catalog_add_string(sample.catalog, text, TRACE_MAX_STRING_BYTES), 1);
    assert_int_equal(trace_catalog_add_string(sample.catalog, text, TRACE_MAX_STRING_BYTES + 1),
                     TRACE_NO_ID);
    free(text);
    sample_free(&sample);
}

#ifdef __SANITIZE_ADDRESS__
static void the_encoder_survives_each_failed_allocation(void **state)
{
    (void)state;
    print_message("AddressSanitizer has its own malloc\n");
    skip();
}
#else
static long allocations_until_failure = -1;

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

void *malloc(size_t size)
{
    return allocations_until_failure-- ? __libc_malloc(size) : NULL;
}

void *calloc(size_t count, size_t size)
{
    return allocations_until_failure-- ? __libc_calloc(count, size) : NULL;
}

void *realloc(void *old, size_t size)
{
    return allocations_until_failure-- ? __libc_realloc(old, size) : NULL;
}

static void the_encoder_survives_each_failed_allocation(void **state)
{
    struct sample sample = random_sample(5, 600, 70);
    bool has_failed = true;
    long failures = 0;

    (void)state;
    for (; has_failed; failures++) {
        allocations_until_failure = failures;
        struct trace_encoder *encoder = trace_encoder_new();
        struct trace_bytes frame = {0};
        if (encoder)
            frame = trace_encoder_frame(encoder, sample.catalog, &sample.batch);
        has_failed = allocations_until_failure < 0;
        allocations_until_failure = -1;

        assert_true(frame.data || has_failed);
        if (frame.data) /* qsort() does without */
            assert_holds(frame, &sample);
        if (encoder)
            assert_round_trip(encoder, &sample);
        trace_encoder_free(encoder);
    }
    assert_true(failures > 100);
    sample_free(&sample);
}
#endif

static int new_encoder(void **state)
{
    *state = trace_encoder_new();
    return 0;
}

static int free_encoder(void **state)
{
    trace_encoder_free(*state);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_field_of_a_record_has_a_column),
        cmocka_unit_test(random_batches_survive_and_each_frame_stands_alone),
        cmocka_unit_test(the_largest_frame_survives_and_a_larger_is_refused),
        cmocka_unit_test(an_empty_batch_survives),
        cmocka_unit_test(impossible_launches_are_counted_as_lost),
        cmocka_unit_test(untimed_graph_nodes_are_nearly_free),
        cmocka_unit_test(the_catalog_gives_equal_values_equal_ids),
        cmocka_unit_test(the_catalog_refuses_a_string_over_the_limit),
        cmocka_unit_test(the_encoder_survives_each_failed_allocation),
    };
    return cmocka_run_group_tests(tests, new_encoder, free_encoder);
}
