/* Captures the host stacks of a few launches: a kernel's first, later ones sparsely, and those
 * that follow an unusual stall of their thread. */
#ifndef KWATCH_CALLSITE_H
#define KWATCH_CALLSITE_H

#include "preload/callsite/schedule.h"
#include "preload/trace/batch.h"
#include "preload/trace/catalog.h"

struct callsite;

/* For every call, on the app's thread; kernel is NULL for a copy or a fill. Nearly always returns
 * NULL at once. Otherwise it has spent time on a capture, which must be submitted. Keeps errno. */
struct callsite *callsite_capture(struct kernel *kernel, int64_t now_ns);

/* The same for a call of a stratum, if it is drawn. The capture must be submitted or written. */
struct callsite *callsite_draw(struct stratum *stratum, struct kernel *kernel, int64_t now_ns,
                               int64_t duration_ns);

/* call_ns is the launch's, read after the capture. */
__attribute__((cold, noinline)) void callsite_submit(struct callsite *site, uint32_t thread,
                                                     int64_t call_ns);

/* For the writer, when a stack must be in the same frame as another row. Frees the capture. */
void callsite_write(struct callsite *site, uint32_t thread, int64_t call_ns,
                    struct trace_batch *batch, struct trace_catalog *catalog);

/* The writer calls this before each frame. Adds the stacks since the last one to the batch. */
void callsite_collect(struct trace_batch *batch, struct trace_catalog *catalog);

/* Whether a capture has loaded what walks stacks. Then gives an address in Python's interpreter,
 * or 0. */
bool callsite_can_walk(uintptr_t *in_python);

/* In the child of a fork. */
void callsite_after_fork(void);

#endif
