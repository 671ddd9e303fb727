/* Tells stacks apart by the line that they would blame, without opening a module. */
#ifndef KWATCH_SYMBOLS_BLAME_H
#define KWATCH_SYMBOLS_BLAME_H

#include "analyzer/symbols/known_frames.h"
#include "analyzer/symbols/saved_stack.h"
#include "preload/trace/batch.h"
#include "preload/trace/catalog.h"

struct blamed {
    int64_t call_ns, thread;
    uint64_t line; /* a hash, the same in every run of one program; 0 if there is none to name */
    const struct tool *tool;
    const struct trace_stack_frame *rows;
    size_t depth;
};

struct blame;

/* One for each recording. The catalog must outlive it. */
struct blame *blame_new(const struct trace_catalog *catalog);
void blame_free(struct blame *blame);

/* Takes the stacks of a batch in place of the last one's. They point into it. */
void blame_read(struct blame *blame, const struct trace_batch *batch);

/* NULL if the batch has no such stack. */
const struct blamed *blame_find(const struct blame *blame, int64_t call_ns, int64_t thread);

struct saved_stack *blame_save(const struct blame *blame, const struct blamed *blamed);

#endif
