/* Writes batches of any size to a file as the frames of a trace. */
#ifndef KWATCH_OUTPUT_TRACE_WRITER_H
#define KWATCH_OUTPUT_TRACE_WRITER_H

#include "analyzer/output/format.h"

extern const struct output_format kwatch_output;

struct trace_writer;

/* The batches' ids are the catalog's. The path is for messages. */
struct trace_writer *trace_writer_new(FILE *file, const char *path,
                                      const struct trace_catalog *catalog);
void trace_writer_free(struct trace_writer *writer);

struct input_sink trace_writer_sink(struct trace_writer *writer);

/* Writes what is held back to fill a frame. */
bool trace_writer_flush(struct trace_writer *writer, struct error *error);

#endif
