#include "preload/trace/predictor.h"

#include "preload/trace/columns.h"

#include <string.h>

#define TICK_BITS 5
#define CONTEXTS_A_SITE 8
#define MAX_CONTEXTS 8192 /* half a megabyte, which stays in the cache */

struct guess {
    uint64_t next, last;
};

struct trace_context {
    struct guess call; /* from the call before */
    struct guess gap;  /* from the end of the launch before on the track, if it was still running */
    struct guess latency; /* from the call, if it was not */
    struct guess duration;
};

/* Moves halfway to the median of the guess and the last two values: an outlier leaves no mark. */
static inline void learn(struct guess *guess, uint64_t value)
{
    int64_t next = guess->next, last = guess->last, now = value;
    int64_t low = last < now ? last : now, high = last < now ? now : last;
    int64_t capped = next < high ? next : high;
    uint64_t median = capped > low ? capped : low;

    guess->next = next ? next + (uint64_t)((int64_t)(median - next) >> 1) : value;
    guess->last = value;
}

static inline uint64_t residual_of(struct guess *guess, uint64_t value)
{
    uint64_t residual = trace_zigzag(value - guess->next);

    learn(guess, value);
    return residual;
}

static inline uint64_t value_of(struct guess *guess, uint64_t residual)
{
    uint64_t value = guess->next + trace_unzigzag(residual);

    learn(guess, value);
    return value;
}

static inline uint64_t ticks_of(uint64_t ns)
{
    return (int64_t)(ns + (1 << (TICK_BITS - 1))) >> TICK_BITS;
}

static inline uint64_t rest_of(uint64_t ns)
{
    return trace_zigzag(ns - (ticks_of(ns) << TICK_BITS));
}

static inline uint64_t ns_of(uint64_t ticks, uint64_t rest)
{
    return (ticks << TICK_BITS) + trace_unzigzag(rest);
}

static inline struct trace_context *enter_context(struct trace_predictor *predictor, uint64_t site)
{
    size_t index = site * CONTEXTS_A_SITE + predictor->last_site % CONTEXTS_A_SITE;

    predictor->last_site = site;
    return &predictor->contexts[index % MAX_CONTEXTS];
}

/* How long the track had been idle when the launch was called; 0 if it was busy. */
static inline uint64_t idle_ticks(const struct trace_site *site, uint64_t call, uint64_t track_end)
{
    int64_t ticks = ticks_of(call - track_end);
    return site->known & TRACE_KNOWN_CALL && ticks > 0 ? ticks : 0;
}

bool trace_predictor_start(struct trace_predictor *predictor, const struct trace_site *sites,
                           size_t site_count, int64_t origin_ns)
{
    size_t wanted = site_count * CONTEXTS_A_SITE;
    size_t count = wanted < MAX_CONTEXTS ? wanted : MAX_CONTEXTS;
    size_t size = count * sizeof(struct trace_context);

    predictor->contexts =
        trace_buffer_fit(&predictor->memory, size + site_count * sizeof(uint64_t));
    if (!predictor->contexts)
        return false;
    memset(predictor->contexts, 0, size);
    predictor->track_ends = (uint64_t *)(predictor->contexts + count);
    for (size_t i = 0; i < site_count; i++)
        predictor->track_ends[i] = origin_ns;
    predictor->sites = sites;
    predictor->last_call = origin_ns;
    predictor->last_site = 0;
    return true;
}

void trace_predictor_encode(struct trace_predictor *predictor, const struct trace_launch *launches,
                            size_t count, uint64_t *const columns[TRACE_LAUNCH_COLUMNS])
{
    struct trace_predictor state = *predictor; /* a local one stays in registers */

    for (unsigned column = TRACE_COLUMN_CALL; column < TRACE_LAUNCH_COLUMNS; column++)
        memset(columns[column], 0, count * sizeof(uint64_t));

    for (size_t i = 0; i < count; i++) {
        struct trace_site site = state.sites[columns[TRACE_COLUMN_SITE][i]];
        struct trace_context *context = enter_context(&state, columns[TRACE_COLUMN_SITE][i]);
        uint64_t call = launches[i].call_ns, start = launches[i].start_ns, duration = 0;

        if (site.known & TRACE_KNOWN_CALL) {
            columns[TRACE_COLUMN_CALL][i] = residual_of(&context->call, call - state.last_call);
            state.last_call = call;
        }
        if (site.known & TRACE_KNOWN_DURATION) {
            duration = launches[i].duration_ns;
            columns[TRACE_COLUMN_DURATION_TICKS][i] =
                residual_of(&context->duration, ticks_of(duration));
            columns[TRACE_COLUMN_DURATION_REST][i] = rest_of(duration);
        }
        if (site.known & TRACE_KNOWN_START) {
            uint64_t end = state.track_ends[site.track], idle = idle_ticks(&site, call, end);
            columns[TRACE_COLUMN_START_TICKS][i] =
                residual_of(idle ? &context->latency : &context->gap, ticks_of(start - end) - idle);
            columns[TRACE_COLUMN_START_REST][i] = rest_of(start - end);
            state.track_ends[site.track] = start + duration;
        }
    }
    *predictor = state;
}

void trace_predictor_decode(struct trace_predictor *predictor, struct trace_launch *launches,
                            size_t count, uint64_t *const columns[TRACE_LAUNCH_COLUMNS])
{
    struct trace_predictor state = *predictor;

    for (size_t i = 0; i < count; i++) {
        struct trace_site site = state.sites[columns[TRACE_COLUMN_SITE][i]];
        struct trace_context *context = enter_context(&state, columns[TRACE_COLUMN_SITE][i]);
        struct trace_launch launch = {TRACE_UNKNOWN, TRACE_UNKNOWN, TRACE_UNKNOWN, site.shape,
                                      site.lane};
        uint64_t duration = 0;

        if (site.known & TRACE_KNOWN_CALL) {
            state.last_call += value_of(&context->call, columns[TRACE_COLUMN_CALL][i]);
            launch.call_ns = state.last_call;
        }
        if (site.known & TRACE_KNOWN_DURATION) {
            uint64_t ticks = value_of(&context->duration, columns[TRACE_COLUMN_DURATION_TICKS][i]);
            duration = ns_of(ticks, columns[TRACE_COLUMN_DURATION_REST][i]);
            launch.duration_ns = duration;
        }
        if (site.known & TRACE_KNOWN_START) {
            uint64_t end = state.track_ends[site.track];
            uint64_t idle = idle_ticks(&site, state.last_call, end);
            uint64_t ticks = idle + value_of(idle ? &context->latency : &context->gap,
                                             columns[TRACE_COLUMN_START_TICKS][i]);
            launch.start_ns = end + ns_of(ticks, columns[TRACE_COLUMN_START_REST][i]);
            state.track_ends[site.track] = launch.start_ns + duration;
        }
        launches[i] = launch;
    }
    *predictor = state;
}
