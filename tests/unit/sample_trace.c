#include "tests/unit/sample_trace.h"

#include "preload/trace/facts.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct sample sample_new(void)
{
    return (struct sample){.catalog = input_catalog_new()};
}

void sample_free(struct sample *sample)
{
    trace_catalog_free(sample->catalog);
    trace_batch_free(&sample->batch);
}

static bool append(void *context, const struct trace_batch *batch, struct error *error)
{
    struct sample *sample = context;

    (void)error;
#define X(type, member) \
    assert_true(trace_batch_add_##member(&sample->batch, batch->member.rows, batch->member.count));
    TRACE_TABLES(X)
#undef X
    return true;
}

struct input_sink sample_sink(struct sample *sample)
{
    return (struct input_sink){append, sample};
}

uint32_t sample_string(struct sample *sample, const char *text)
{
    return trace_catalog_add_string(sample->catalog, text, strlen(text));
}

uint64_t sample_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005u + 1442695040888963407u;
    return (*seed ^ *seed >> 32) * 0x9e3779b97f4a7c15u ^ *seed >> 29;
}

void sample_add_launches(struct sample *sample, size_t first, size_t count)
{
    static const char *const names[] = {"gemm", "softmax", "norm"};
    struct trace_lane lane = {.stream = 7, .timer = TRACE_TIMER_CUPTI};

    for (size_t i = first; i < first + count; i++) {
        uint64_t seed = i;
        struct trace_shape shape = {.name = sample_string(sample, names[i % COUNT_OF(names)])};
        struct trace_launch launch = {
            .call_ns = SAMPLE_CALL_NS(i),
            .start_ns = SAMPLE_CALL_NS(i) + 3000 + sample_random(&seed) % 500,
            .duration_ns = 2000 + sample_random(&seed) % 500,
            .shape = trace_catalog_add_shape(sample->catalog, &shape),
            .lane = trace_catalog_add_lane(sample->catalog, &lane),
        };
        assert_true(trace_batch_add_launches(&sample->batch, &launch, 1));
    }
}

struct trace_bytes sample_frame(struct trace_encoder *encoder, size_t first, size_t count,
                                const char *job)
{
    struct sample sample = sample_new();

    sample_add_launches(&sample, first, count);
    if (job) {
        struct trace_fact fact = {TRACE_WHOLE_RUN, sample_string(&sample, FACT_JOB),
                                  sample_string(&sample, job)};
        assert_true(trace_batch_add_facts(&sample.batch, &fact, 1));
    }
    struct trace_bytes frame = trace_encoder_frame(encoder, sample.catalog, &sample.batch);
    assert_non_null(frame.data);
    sample_free(&sample);
    return frame;
}

void sample_append(const char *path, struct trace_bytes bytes)
{
    FILE *file = fopen(path, "a");

    assert_non_null(file);
    assert_int_equal(fwrite(bytes.data, 1, bytes.size, file), bytes.size);
    assert_int_equal(fclose(file), 0);
}

int sample_enter_folder(void **state)
{
    char *folder = xstrdup(P_tmpdir "/kwatch-test-XXXXXX");

    *state = folder;
    unsetenv("KWATCH_DIR");
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

int sample_leave_folder(void **state)
{
    int result = chdir("/") || nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);

    free(*state);
    return result;
}
