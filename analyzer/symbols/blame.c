#include "analyzer/symbols/blame.h"

#include "analyzer/base/hash.h"
#include "analyzer/symbols/ownership.h"

#include <stdlib.h>
#include <string.h>

/* These reach past a static CUDA runtime and a library's templates, to the app's own line. */
enum {
    NATIVE_FRAMES_HASHED = 12
};

struct module {
    bool is_known, is_python;
    enum owner owner;
    const struct tool *tool;
    uint64_t hash;
};

struct blame {
    const struct trace_catalog *catalog;
    LIST(struct module) modules; /* by string */
    LIST(struct blamed) stacks;  /* by time, then thread */
};

struct blame *blame_new(const struct trace_catalog *catalog)
{
    struct blame *blame = xcalloc(1, sizeof *blame);

    blame->catalog = catalog;
    return blame;
}

void blame_free(struct blame *blame)
{
    if (!blame)
        return;
    free(blame->modules.items);
    free(blame->stacks.items);
    free(blame);
}

static struct module module_of(struct blame *blame, const struct trace_stack_frame *frame)
{
    while (blame->modules.count <= (size_t)frame->module)
        *LIST_ADD(&blame->modules) = (struct module){0};

    struct module *module = &blame->modules.items[frame->module];
    if (module->is_known)
        return *module;

    const char *path = trace_catalog_string(blame->catalog, frame->module);
    bool is_python =
        strcmp(trace_catalog_string(blame->catalog, frame->build_id), TRACE_PYTHON_FRAME) == 0;
    const struct known_frame *known = is_python ? known_frame_of(path) : NULL;
    *module = (struct module){
        .is_known = true,
        .is_python = is_python,
        .owner = is_python ? owner_of_python_file(path) : owner_of_module(path),
        .tool = known ? known->tool : NULL,
        .hash = hash_text(basename(path)),
    };
    return *module;
}

/* The line is among the frames that come closest to being the app's own. */
static struct blamed blamed_in(struct blame *blame, const struct trace_stack_frame *rows,
                               size_t depth)
{
    struct blamed blamed = {rows->call_ns, rows->thread, .rows = rows, .depth = depth};
    enum owner closest = OWNER_LIBRARY;

    for (size_t i = 0; i < depth; i++) {
        struct module module = module_of(blame, &rows[i]);

        closest = module.owner < closest ? module.owner : closest;
        blamed.tool = module.tool ? module.tool : blamed.tool;
    }
    for (size_t i = 0, hashed = 0; i < depth; i++) {
        struct module module = module_of(blame, &rows[i]);

        if (module.owner != closest || (!module.is_python && hashed++ >= NATIVE_FRAMES_HASHED))
            continue;
        blamed.line = hash_mix(hash_mix(blamed.line, module.hash), (uint64_t)rows[i].offset);
        if (module.is_python)
            break;
    }
    return blamed;
}

static int by_time_and_thread(const void *left, const void *right)
{
    const struct blamed *a = left, *b = right;

    return a->call_ns != b->call_ns ? (a->call_ns > b->call_ns) - (a->call_ns < b->call_ns)
                                    : (a->thread > b->thread) - (a->thread < b->thread);
}

void blame_read(struct blame *blame, const struct trace_batch *batch)
{
    const struct trace_stack_frame *rows = batch->stack_frames.rows;

    blame->stacks.count = 0;
    for (size_t first = 0, depth; first < batch->stack_frames.count; first += depth) {
        depth = trace_stack_depth(rows + first, batch->stack_frames.count - first);
        *LIST_ADD(&blame->stacks) = blamed_in(blame, rows + first, depth);
    }
    if (blame->stacks.count > 1)
        qsort(blame->stacks.items, blame->stacks.count, sizeof(struct blamed), by_time_and_thread);
}

const struct blamed *blame_find(const struct blame *blame, int64_t call_ns, int64_t thread)
{
    struct blamed key = {.call_ns = call_ns, .thread = thread};

    return blame->stacks.count ? bsearch(&key, blame->stacks.items, blame->stacks.count, sizeof key,
                                         by_time_and_thread)
                               : NULL;
}

struct saved_stack *blame_save(const struct blame *blame, const struct blamed *blamed)
{
    struct frame frames[MOST_STACK_FRAMES];
    size_t depth = blamed->depth < MOST_STACK_FRAMES ? blamed->depth : MOST_STACK_FRAMES;

    for (size_t i = 0; i < depth; i++)
        frames[i] = (struct frame){trace_catalog_string(blame->catalog, blamed->rows[i].module),
                                   trace_catalog_string(blame->catalog, blamed->rows[i].build_id),
                                   (uint64_t)blamed->rows[i].offset};
    return saved_stack_new(frames, depth);
}
