/* A trace that is cut, damaged or incomplete gives all that is left, and counts the rest. */
#include "preload/trace/marker.h"
#include "tests/unit/sample_trace.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <stdio.h>
#include <string.h>

enum {
    FRAMES = 4,
    LAUNCHES = 30, /* in each */
};

/* Frame i is from starts[i] to starts[i + 1]. */
static uint8_t trace[4096];
static size_t starts[FRAMES + 1];

static int make_trace(void **state)
{
    struct trace_encoder *encoder = trace_encoder_new();

    starts[0] = TRACE_MARKER_BYTES;
    memcpy(trace, trace_encoder_header(encoder).data, TRACE_MARKER_BYTES);
    for (size_t i = 0; i < FRAMES; i++) {
        struct trace_bytes frame = sample_frame(encoder, i * LAUNCHES, LAUNCHES, NULL);
        starts[i + 1] = starts[i] + frame.size;
        assert_true(starts[i + 1] <= sizeof trace);
        memcpy(trace + starts[i], frame.data, frame.size);
    }
    trace_encoder_free(encoder);
    return sample_enter_folder(state);
}

static void append(size_t from, size_t until)
{
    sample_append("t.kwatch", (struct trace_bytes){trace + from, until - from});
}

static bool try_reading(struct sample *sample, struct error *error)
{
    struct recordings found;

    *sample = sample_new();
    assert_true(recordings_find(&found, (char *[]){"."}, 1, error));
    assert_int_equal(found.list.count, 1);
    bool done = input_read(found.list.items, sample->catalog, sample_sink(sample), error);
    for (size_t i = 0; i < found.list.items->paths.count; i++)
        remove(found.list.items->paths.items[i]);
    recordings_free(&found);
    return done;
}

static void assert_same_launches(const struct sample *sample, const struct sample *wanted)
{
    assert_int_equal(sample->batch.launches.count, wanted->batch.launches.count);
    assert_memory_equal(sample->batch.launches.rows, wanted->batch.launches.rows,
                        wanted->batch.launches.count * sizeof(struct trace_launch));
}

/* Reads and removes the trace. It must have the frames of a bit mask, and this loss (or -1). */
static struct trace_loss expect(unsigned frames, int64_t lost)
{
    struct sample sample, wanted = sample_new();
    struct error error;

    if (!try_reading(&sample, &error))
        fail_msg("%s", error.message);
    for (size_t i = 0; i < FRAMES; i++)
        if (frames >> i & 1)
            sample_add_launches(&wanted, i * LAUNCHES, LAUNCHES);
    assert_same_launches(&sample, &wanted);

    struct trace_loss loss = {0};
    assert_int_equal(sample.batch.losses.count, lost >= 0);
    if (lost >= 0) {
        loss = sample.batch.losses.rows[0];
        assert_int_equal(loss.reason, TRACE_LOSS_DAMAGE);
        assert_int_equal(loss.launches, lost);
    }
    sample_free(&sample);
    sample_free(&wanted);
    return loss;
}

/* The hole covers the frames, and at most one launch more at each end. */
static void assert_hole(struct trace_loss loss, int64_t first_frame, int64_t last_frame)
{
    int64_t first = first_frame * LAUNCHES, after = (last_frame + 1) * LAUNCHES;

    assert_in_range(loss.from_ns, SAMPLE_CALL_NS(first - 1), SAMPLE_CALL_NS(first));
    assert_in_range(loss.until_ns, SAMPLE_CALL_NS(after - 1) + 5000, SAMPLE_CALL_NS(after + 1));
}

static void a_cut_at_any_byte_gives_all_whole_frames(void **state)
{
    (void)state;
    for (size_t size = 1, whole = 0; size <= starts[FRAMES]; size++) {
        whole += size == starts[whole + 1];
        bool has_marker = size >= starts[whole] + TRACE_MARKER_BYTES;
        append(0, size);
        expect((1u << whole) - 1, size == starts[whole] ? -1 : has_marker ? LAUNCHES : 0);
    }
}

static void damage_to_any_byte_costs_its_frame_and_no_more(void **state)
{
    (void)state;
    for (size_t at = starts[0], frame = 0; at < starts[FRAMES]; at++) {
        frame += at == starts[frame + 1];
        trace[at] ^= 0xff;
        append(0, starts[FRAMES]);
        trace[at] ^= 0xff;

        bool is_countable =
            at < starts[FRAMES - 1] || at >= starts[FRAMES - 1] + TRACE_MARKER_BYTES;
        struct trace_loss loss = expect(0xf & ~(1u << frame), is_countable ? LAUNCHES : 0);
        if (is_countable && frame)
            assert_hole(loss, frame, frame);
    }
}

static void damage_to_the_first_marker_costs_nothing(void **state)
{
    (void)state;
    for (size_t at = 0; at < starts[0]; at++) {
        trace[at] ^= 0xff;
        append(0, starts[FRAMES]);
        trace[at] ^= 0xff;
        expect(0xf, -1);
    }
}

static void missing_frames_are_counted(void **state)
{
    (void)state;
    append(0, starts[1]);
    append(starts[3], starts[4]);
    assert_hole(expect(0x9, 2 * LAUNCHES), 1, 2);
}

static void a_start_that_is_overwritten_is_counted(void **state)
{
    static const char zeros[1 << 20];

    (void)state;
    sample_append("t.kwatch", (struct trace_bytes){zeros, sizeof zeros});
    append(starts[2], starts[4]);
    expect(0xc, 2 * LAUNCHES);
}

static void a_frame_that_is_cut_short_does_not_take_the_next(void **state)
{
    (void)state;
    append(0, starts[2] - 50);
    append(starts[2], starts[4]);
    assert_hole(expect(0xd, LAUNCHES), 1, 1);
}

static void a_retracted_frame_is_not_counted_again(void **state)
{
    struct trace_encoder *encoder = trace_encoder_new();

    (void)state;
    sample_append("t.kwatch", trace_encoder_header(encoder));
    sample_append("t.kwatch", (struct trace_bytes){sample_frame(encoder, 0, 500, NULL).data, 200});
    trace_encoder_retract(encoder);
    sample_append("t.kwatch", sample_frame(encoder, LAUNCHES, LAUNCHES, NULL));
    expect(0x2, -1);
    trace_encoder_free(encoder);
}

/* One frame in each part, of which a bit mask is kept. */
static void write_parts(unsigned kept)
{
    static const char *const paths[FRAMES] = {"t.kwatch", "t.part0002.kwatch", "t.part9999.kwatch",
                                              "t.part10000.kwatch"};
    struct trace_encoder *encoder = trace_encoder_new();

    for (size_t i = 0; i < FRAMES; i++) {
        sample_append(paths[i], trace_encoder_header(encoder));
        sample_append(paths[i], sample_frame(encoder, i * LAUNCHES, LAUNCHES, NULL));
        if (!(kept >> i & 1))
            remove(paths[i]);
    }
    trace_encoder_free(encoder);
}

static void parts_join_and_open_alone_and_a_missing_one_is_counted(void **state)
{
    (void)state;
    write_parts(0xf);
    expect(0xf, -1);
    write_parts(0x4);
    expect(0x4, -1);
    write_parts(0xb);
    assert_hole(expect(0xb, LAUNCHES), 2, 2);
}

static void frames_that_span_several_reads_give_the_same_result(void **state)
{
    const size_t size = 20000, count = 12, damaged = 7;
    struct trace_encoder *encoder = trace_encoder_new();
    struct sample sample, wanted = sample_new();
    struct error error;

    (void)state;
    sample_append("t.kwatch", trace_encoder_header(encoder));
    for (size_t i = 0; i < count; i++) {
        struct trace_bytes frame = sample_frame(encoder, i * size, size, NULL);
        frame.size -= i == damaged;
        sample_append("t.kwatch", frame);
        if (i != damaged)
            sample_add_launches(&wanted, i * size, size);
    }
    assert_true(try_reading(&sample, &error));
    assert_same_launches(&sample, &wanted);
    assert_int_equal(sample.batch.losses.rows[0].launches, size);
    sample_free(&sample);
    sample_free(&wanted);
    trace_encoder_free(encoder);
}

static void two_traces_in_one_file_are_refused(void **state)
{
    struct sample sample;
    struct error error;

    (void)state;
    append(0, starts[FRAMES]);
    append(0, starts[FRAMES]);
    assert_false(try_reading(&sample, &error));
    assert_non_null(strstr(error.message, "two traces are joined"));
    sample_free(&sample);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_at_any_byte_gives_all_whole_frames),
        cmocka_unit_test(damage_to_any_byte_costs_its_frame_and_no_more),
        cmocka_unit_test(damage_to_the_first_marker_costs_nothing),
        cmocka_unit_test(missing_frames_are_counted),
        cmocka_unit_test(a_start_that_is_overwritten_is_counted),
        cmocka_unit_test(a_frame_that_is_cut_short_does_not_take_the_next),
        cmocka_unit_test(a_retracted_frame_is_not_counted_again),
        cmocka_unit_test(parts_join_and_open_alone_and_a_missing_one_is_counted),
        cmocka_unit_test(frames_that_span_several_reads_give_the_same_result),
        cmocka_unit_test(two_traces_in_one_file_are_refused),
    };
    return cmocka_run_group_tests(tests, make_trace, sample_leave_folder);
}
