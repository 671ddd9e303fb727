/* The latest batches of a running process, in bounded memory. */
#ifndef KWATCH_WATCH_WINDOW_H
#define KWATCH_WATCH_WINDOW_H

#include "analyzer/input/input.h"

struct held_batch {
    struct trace_batch batch;
    int64_t time_ns; /* how far the run had got with it */
    size_t offered;  /* launches, before any were left out */
};

/* To start, set the first two members and leave the rest zero. */
struct window {
    int64_t span_ns;
    double launches_per_second; /* past this rate it keeps only bursts of launches; 0 keeps all */

    LIST(struct held_batch) batches; /* oldest first */
    size_t rows, launches, offered;
    size_t unseen_rows; /* added since the owner last set this to 0 */
    bool has_slid;      /* it no longer holds the first batch */

    double credit;        /* launches that the rate still allows */
    int64_t last_kept_ns; /* the end of the last burst */
    bool has_hole;        /* launches have been left out since */
};

/* Copies all but the facts, and drops old batches to stay within the span and `most_rows`. */
void window_add(struct window *window, const struct trace_batch *batch, int64_t time_ns,
                size_t most_rows);

bool window_replay(const struct window *window, struct input_sink sink, struct error *error);

/* From the oldest batch to the newest. */
int64_t window_length_ns(const struct window *window);

/* Empties it and frees its memory. It can be used on. */
void window_clear(struct window *window);

/* When a launch was called or, failing that, started; TRACE_UNKNOWN if it has neither time. */
int64_t launch_time_ns(const struct trace_launch *launch);

#endif
