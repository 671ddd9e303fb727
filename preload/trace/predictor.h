/* Turns launch times into small residuals and back, exactly.
 *
 * A program repeats itself, so each time is guessed from the last launches of the same site after
 * the same predecessor. NVIDIA's timestamps come in ticks of 32 ns, so device times are split into
 * ticks and a remainder that is nearly always 0; on a finer clock the split costs nothing. All
 * arithmetic wraps, so any times survive. */
#ifndef KWATCH_TRACE_PREDICTOR_H
#define KWATCH_TRACE_PREDICTOR_H

#include "preload/trace/buffer.h"
#include "preload/trace/schema.h"

enum trace_launch_column {
    TRACE_COLUMN_SITE,
    TRACE_COLUMN_CALL,
    TRACE_COLUMN_START_TICKS,
    TRACE_COLUMN_START_REST,
    TRACE_COLUMN_DURATION_TICKS,
    TRACE_COLUMN_DURATION_REST,
    TRACE_LAUNCH_COLUMNS
};

/* All zeros is a new one; free(predictor.memory.data) ends it. */
struct trace_predictor {
    struct trace_buffer memory;
    const struct trace_site *sites;
    struct trace_context *contexts;
    uint64_t *track_ends;
    uint64_t last_call, last_site;
};

/* Starts a frame whose times are near origin_ns. False when memory runs out. */
bool trace_predictor_start(struct trace_predictor *predictor, const struct trace_site *sites,
                           size_t site_count, int64_t origin_ns);

/* Fills the other columns from the launches and the site column. */
void trace_predictor_encode(struct trace_predictor *predictor, const struct trace_launch *launches,
                            size_t count, uint64_t *const columns[TRACE_LAUNCH_COLUMNS]);

/* The reverse, which continues where the last call ended. The site column must be in range. */
void trace_predictor_decode(struct trace_predictor *predictor, struct trace_launch *launches,
                            size_t count, uint64_t *const columns[TRACE_LAUNCH_COLUMNS]);

#endif
