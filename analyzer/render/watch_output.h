/* What `kwatch watch` writes, as docs/watch.md describes it. */
#ifndef KWATCH_RENDER_WATCH_OUTPUT_H
#define KWATCH_RENDER_WATCH_OUTPUT_H

#include "analyzer/watch/watcher.h"

#include <stdio.h>

/* To standard output, flushed. JSON takes one line an event. */
watch_listener watch_event_text, watch_event_json;

/* The text format of Prometheus, for a list of processes that ends with NULL. */
void prometheus_text(const struct watched_process *const *processes, FILE *out);

#endif
