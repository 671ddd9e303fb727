#include "analyzer/symbols/call_sites.h"

#include "analyzer/base/memory.h"
#include "analyzer/input/input.h"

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
    free(sites);
}

static void add_stack(struct call_sites *sites, const struct trace_stack_frame *rows, size_t depth)
{
    struct packed_frame frames[MOST_STACK_FRAMES];

    depth = depth < MOST_STACK_FRAMES ? depth : MOST_STACK_FRAMES;
    for (size_t i = 0; i < depth; i++)
        frames[i] = (struct packed_frame){rows[i].module, rows[i].build_id, rows[i].offset};
    if (!sites->stacks)
        sites->stacks = input_catalog_new();
    uint32_t stack =
        trace_catalog_add_string(sites->stacks, (const char *)frames, depth * sizeof *frames);
    if (stack != TRACE_NO_ID)
        *LIST_ADD(&sites->captures) =
            (struct capture){rows->call_ns, rows->stall_ns, rows->kernel, stack, depth};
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
}

const struct capture *call_sites_captures(const struct call_sites *sites, size_t *count)
{
    *count = sites->captures.count;
    return sites->captures.items;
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
