#include "analyzer/symbols/call_sites.h"
#include "analyzer/base/names.h"

#include "analyzer/base/memory.h"
#include "analyzer/input/input.h"
#include "analyzer/symbols/stack_matcher.h"

#include <stdlib.h>
#include <string.h>

struct packed_frame {
    uint32_t module, build_id; /* strings */
    uint64_t offset;
};

struct call_sites {
    const struct trace_catalog *catalog;
    struct trace_catalog *stacks; /* its strings are arrays of packed frames */
    LIST(struct capture) captures;
    LIST(struct placed_capture) placed;
    struct stack_matcher matcher;
};

struct call_sites *call_sites_new(const struct trace_catalog *catalog)
{
    struct call_sites *sites = xcalloc(1, sizeof *sites);

    sites->catalog = catalog;
    return sites;
}

void call_sites_free(struct call_sites *sites)
{
    if (!sites)
        return;
    trace_catalog_free(sites->stacks);
    free(sites->captures.items);
    free(sites->placed.items);
    stack_matcher_free(&sites->matcher);
    free(sites);
}

/* Its stack is TRACE_NO_ID past the limit. */
static struct capture capture_of(struct call_sites *sites, const struct trace_stack_frame *rows,
                                 size_t depth)
{
    struct packed_frame frames[MOST_STACK_FRAMES];

    depth = depth < MOST_STACK_FRAMES ? depth : MOST_STACK_FRAMES;
    for (size_t i = 0; i < depth; i++)
        frames[i] = (struct packed_frame){rows[i].module, rows[i].build_id, rows[i].offset};
    if (!sites->stacks)
        sites->stacks = input_catalog_new();
    uint32_t stack =
        trace_catalog_add_string(sites->stacks, (const char *)frames, depth * sizeof *frames);
    return (struct capture){rows->call_ns, rows->stall_ns, rows->kernel, stack, depth};
}

static void add_stack(struct call_sites *sites, const struct trace_stack_frame *rows, size_t depth)
{
    struct capture capture = capture_of(sites, rows, depth);

    if (capture.stack != TRACE_NO_ID)
        *LIST_ADD(&sites->captures) = capture;
}

static void place_stack(void *context, const struct trace_stack_frame *rows, size_t depth,
                        const struct trace_launch *launch)
{
    struct call_sites *sites = context;
    struct placed_capture placed = {capture_of(sites, rows, depth), launch->shape,
                                    trace_catalog_lanes(sites->catalog)[launch->lane].flags};

    if (placed.capture.stack != TRACE_NO_ID)
        *LIST_ADD(&sites->placed) = placed;
}

void call_sites_add(struct call_sites *sites, const struct trace_batch *batch)
{
    const struct trace_stack_frame *rows = batch->stack_frames.rows;
    size_t count = batch->stack_frames.count;

    for (size_t first = 0, depth; first < count; first += depth) {
        depth = trace_stack_depth(rows + first, count - first);
        if (call_sites_wants(&rows[first]))
            add_stack(sites, rows + first, depth);
    }
    stack_matcher_add(&sites->matcher, batch, sites->catalog, place_stack, sites);
}

const struct capture *call_sites_captures(const struct call_sites *sites, size_t *count)
{
    *count = sites->captures.count;
    return sites->captures.items;
}

const struct placed_capture *call_sites_placed(const struct call_sites *sites, size_t *count)
{
    *count = sites->placed.count;
    return sites->placed.items;
}

static void unpack(const struct call_sites *sites, const struct capture *capture,
                   struct frame *frames)
{
    struct packed_frame packed[MOST_STACK_FRAMES];

    memcpy(packed, trace_catalog_string(sites->stacks, capture->stack),
           capture->depth * sizeof *packed);
    for (size_t i = 0; i < capture->depth; i++)
        frames[i] = (struct frame){trace_catalog_string(sites->catalog, packed[i].module),
                                   trace_catalog_string(sites->catalog, packed[i].build_id),
                                   packed[i].offset};
}

struct saved_stack *call_sites_save(const struct call_sites *sites, const struct capture *capture)
{
    struct frame frames[MOST_STACK_FRAMES];

    unpack(sites, capture, frames);
    return saved_stack_new(frames, capture->depth);
}

struct stack_lines call_sites_stack(const struct call_sites *sites, const struct capture *capture)
{
    struct frame frames[MOST_STACK_FRAMES];

    unpack(sites, capture, frames);
    return stack_lines_of(frames, capture->depth,
                          trace_catalog_string(sites->catalog, capture->kernel));
}

static char *describe(const struct call_sites *sites, const struct capture *capture)
{
    struct frame frames[MOST_STACK_FRAMES];

    if (!capture)
        return NULL;
    unpack(sites, capture, frames);
    return own_frame_describe(frames, capture->depth,
                              trace_catalog_string(sites->catalog, capture->kernel));
}

static uint64_t distance(int64_t a, int64_t b)
{
    return a > b ? (uint64_t)a - (uint64_t)b : (uint64_t)b - (uint64_t)a;
}

const struct capture *call_sites_nearest(const struct call_sites *sites, uint32_t kernel,
                                         int64_t near_ns)
{
    const struct capture *nearest = NULL;

    for (size_t i = 0; i < sites->captures.count; i++) {
        const struct capture *capture = &sites->captures.items[i];
        if (capture->kernel == kernel &&
            (!nearest || distance(capture->call_ns, near_ns) < distance(nearest->call_ns, near_ns)))
            nearest = capture;
    }
    return nearest;
}

char *call_sites_of_kernel(struct call_sites *sites, uint32_t kernel, int64_t near_ns)
{
    return describe(sites, call_sites_nearest(sites, kernel, near_ns));
}

char *call_sites_of_shape(struct call_sites *sites, uint32_t shape, uint32_t lane_flags,
                          int64_t near_ns)
{
    const struct trace_shape *shapes = trace_catalog_shapes(sites->catalog);
    const struct capture *nearest[2] = {0}; /* of that name, and of that very shape */

    for (size_t i = 0; i < sites->placed.count; i++) {
        const struct placed_capture *placed = &sites->placed.items[i];
        const struct capture **best = &nearest[placed->shape == shape];

        if (shapes[placed->shape].name == shapes[shape].name &&
            (placed->lane_flags & lane_flags) == lane_flags &&
            (!*best ||
             distance(placed->capture.call_ns, near_ns) < distance((*best)->call_ns, near_ns)))
            *best = &placed->capture;
    }
    if (nearest[true] || nearest[false])
        return describe(sites, nearest[nearest[true] != NULL]);
    return call_sites_of_kernel(sites, shapes[shape].name, near_ns);
}

char *call_sites_of_replays(struct call_sites *sites)
{
    const struct capture *first = NULL;
    char *site = NULL;

    for (size_t i = 0; i < sites->captures.count; i++) {
        const struct capture *capture = &sites->captures.items[i];

        if (!name_is_graph(trace_catalog_string(sites->catalog, capture->kernel)) ||
            (first && capture->stack == first->stack))
            continue;

        char *other = describe(sites, capture);
        bool agrees = other && (!site || strcmp(site, other) == 0);
        free(site);
        if (!agrees) {
            free(other);
            return NULL;
        }
        first = capture;
        site = other;
    }
    return site;
}

char *call_sites_after_stall(struct call_sites *sites, int64_t from_ns, int64_t until_ns)
{
    const struct capture *longest = NULL;

    for (size_t i = 0; i < sites->captures.count; i++) {
        const struct capture *capture = &sites->captures.items[i];
        if (capture->call_ns >= from_ns && capture->call_ns <= until_ns &&
            capture->stall_ns > (longest ? longest->stall_ns : 0))
            longest = capture;
    }
    return describe(sites, longest);
}
