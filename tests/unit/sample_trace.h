/* Made-up recordings for the tests of the trace format and its readers. */
#ifndef KWATCH_TESTS_SAMPLE_TRACE_H
#define KWATCH_TESTS_SAMPLE_TRACE_H

#include "analyzer/input/input.h"
#include "preload/trace/encoder.h"

/* Records with the catalog of their ids. */
struct sample {
    struct trace_catalog *catalog;
    struct trace_batch batch;
};

struct sample sample_new(void);
void sample_free(struct sample *sample);

/* Appends all that it is given to the sample. */
struct input_sink sample_sink(struct sample *sample);

uint32_t sample_string(struct sample *sample, const char *text);
uint64_t sample_random(uint64_t *seed);

/* Launch `number` is called at SAMPLE_CALL_NS(number), and ends before the next one. */
#define SAMPLE_CALL_NS(number) (1000000 + 10000 * (int64_t)(number))
void sample_add_launches(struct sample *sample, size_t first, size_t count);

/* A frame of those launches alone, which names the job unless that is NULL. */
struct trace_bytes sample_frame(struct trace_encoder *encoder, size_t first, size_t count,
                                const char *job);

void sample_append(const char *path, struct trace_bytes bytes);

/* cmocka fixtures: the test runs in a new, empty folder. */
int sample_enter_folder(void **state);
int sample_leave_folder(void **state);

#endif
