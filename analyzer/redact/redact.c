#include "analyzer/redact/redact.h"

#include "analyzer/base/names.h"
#include "analyzer/findings/collective.h"
#include "analyzer/input/host/functions.h"
#include "analyzer/redact/facts.h"
#include "analyzer/symbols/known_frames.h"
#include "analyzer/symbols/ownership.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* What a string of the original is used as. */
enum role {
    ROLE_KERNEL,
    ROLE_OPERATION, /* a graph, a copy or a fill */
    ROLE_RANGE,
    ROLE_FILE,
    ROLE_CALL, /* of an activity */
    ROLE_BUILD_ID,
    ROLE_TOOL, /* a Python file that tells what a framework was doing */
    ROLE_COUNT
};

struct known_string {
    uint32_t ids[ROLE_COUNT]; /* of its pseudonyms; 0 until needed */
};

struct redaction {
    struct pseudonyms *pseudonyms;
    struct trace_catalog *original, *redacted;
    struct trace_catalog *threads; /* as lanes, whose ids number them */
    LIST(struct known_string) strings;
    LIST(uint32_t) shapes, lanes; /* redacted ids, by the original's */
    uint32_t numbered_ranges;
    struct trace_batch batch;
    struct input_sink sink;
};

static uint32_t checked(uint32_t id)
{
    if (id == TRACE_NO_ID)
        out_of_memory();
    return id;
}

static uint32_t add_text(struct redaction *redaction, const char *text)
{
    return checked(trace_catalog_add_string(redaction->redacted, text, strlen(text)));
}

static const char *original_text(const struct redaction *redaction, uint32_t id)
{
    return trace_catalog_string(redaction->original, id);
}

/* The names that kwatch itself gives. */
static bool is_plain_operation(const char *name)
{
    static const char *const patterns[] = {
        "[HDAP]to[HDAP]",           "copy",       "fill", "graph", "map", "unmap", "migrate",
        "[HDAP]to[HDAP] migration", "page faults"};

    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

/* A mangled name can change with each build, which would keep diff from pairing two runs. And
 * ranks that wait in a collective must still be known as such. */
static const char *kernel_pseudonym(struct pseudonyms *pseudonyms, const char *symbol)
{
    char *name = name_demangle(symbol);
    const char *pseudonym =
        pseudonym_of(pseudonyms, kernel_is_collective(symbol) ? "nccl" : "kernel", name);

    free(name);
    return pseudonym;
}

/* Ranges that count, as "frame 118", mark iterations, so they must still count. They do so anew. */
static char *range_stand_in(struct redaction *redaction, const char *name)
{
    size_t length = strlen(name), stem = length;

    while (stem > 0 && (isdigit((unsigned char)name[stem - 1]) || name[stem - 1] == '#'))
        stem--;
    if (stem == length)
        return xstrdup(pseudonym_of(redaction->pseudonyms, "range", name));

    char *form = xasprintf("%.*s", (int)(stem - (stem > 0 && name[stem - 1] == ' ')), name);
    const char *pseudonym = pseudonym_of(redaction->pseudonyms, "range", form);
    free(form);
    return name[length - 1] == '#' ? xasprintf("%s #", pseudonym)
                                   : xasprintf("%s %u", pseudonym, ++redaction->numbered_ranges);
}

static char *call_stand_in(struct pseudonyms *pseudonyms, const char *name)
{
    struct function function = function_of(name);

    return function.is_public ? xasprintf("%.*s", (int)function.length, name)
                              : xstrdup(pseudonym_of(pseudonyms, "call", name));
}

static char *build_id_stand_in(struct pseudonyms *pseudonyms, const char *build_id)
{
    size_t length = strlen(TRACE_NAMED_FRAME);

    if (strncmp(build_id, TRACE_NAMED_FRAME, length) == 0)
        return xasprintf(TRACE_NAMED_FRAME "%s",
                         pseudonym_of(pseudonyms, "function", build_id + length));
    return xstrdup(strcmp(build_id, TRACE_PYTHON_FRAME) == 0 ? build_id : "");
}

/* The caller frees it. */
static char *stand_in(struct redaction *redaction, enum role role, const char *text)
{
    struct pseudonyms *pseudonyms = redaction->pseudonyms;

    /* Stacks and spans name a graph where they would a kernel. */
    switch (role == ROLE_KERNEL && name_is_graph(text) ? ROLE_OPERATION : role) {
    case ROLE_KERNEL:
        return xstrdup(kernel_pseudonym(pseudonyms, text));
    case ROLE_OPERATION:
        return xstrdup(is_plain_operation(text) ? text
                                                : pseudonym_of(pseudonyms, "operation", text));
    case ROLE_RANGE:
        return range_stand_in(redaction, text);
    case ROLE_CALL:
        return call_stand_in(pseudonyms, text);
    case ROLE_BUILD_ID:
        return build_id_stand_in(pseudonyms, text);
    case ROLE_TOOL: /* as Python names code that has no file, which is never blamed */
        return xasprintf("<%s>", known_frame_of(text)->path);
    default:
        return xstrdup(pseudonym_of(pseudonyms, "file", text));
    }
}

static uint32_t redact_string(struct redaction *redaction, enum role role, uint32_t id)
{
    while (redaction->strings.count <= id)
        *LIST_ADD(&redaction->strings) = (struct known_string){0};

    uint32_t *known = &redaction->strings.items[id].ids[role];
    if (id && !*known) {
        char *text = stand_in(redaction, role, original_text(redaction, id));

        *known = add_text(redaction, text);
        free(text);
    }
    return *known;
}

/* The main thread's id is the process's, so threads are numbered anew, from 1. */
static int64_t redact_thread(struct redaction *redaction, int64_t thread)
{
    struct trace_lane lane = {.thread = thread};

    if (!thread || thread == TRACE_UNKNOWN)
        return thread;
    return 1 + checked(trace_catalog_add_lane(redaction->threads, &lane));
}

/* A plain hash would confirm a guess at which binary it is. */
static uint64_t redact_hash(const struct redaction *redaction, uint64_t hash)
{
    return hash ? pseudonym_number(redaction->pseudonyms, "code", &hash, sizeof hash) | 1 : 0;
}

static void follow_catalog(struct redaction *redaction)
{
    while (redaction->shapes.count < trace_catalog_shape_count(redaction->original)) {
        struct trace_shape shape =
            trace_catalog_shapes(redaction->original)[redaction->shapes.count];
        enum role role = shape.kind == TRACE_KERNEL ? ROLE_KERNEL : ROLE_OPERATION;
        shape.name = redact_string(redaction, role, shape.name);
        shape.code.hash = redact_hash(redaction, shape.code.hash);
        shape.code.options_hash = redact_hash(redaction, shape.code.options_hash);
        *LIST_ADD(&redaction->shapes) =
            checked(trace_catalog_add_shape(redaction->redacted, &shape));
    }
    while (redaction->lanes.count < trace_catalog_lane_count(redaction->original)) {
        struct trace_lane lane = trace_catalog_lanes(redaction->original)[redaction->lanes.count];
        lane.range = redact_string(redaction, ROLE_RANGE, lane.range);
        lane.thread = redact_thread(redaction, lane.thread);
        *LIST_ADD(&redaction->lanes) = checked(trace_catalog_add_lane(redaction->redacted, &lane));
    }
}

/* There is one of these for each table. It changes a copy of the rows in place, and returns how
 * many are left. */

static size_t redact_launches(struct redaction *redaction, struct trace_launch *rows, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        rows[i].shape = redaction->shapes.items[rows[i].shape];
        rows[i].lane = redaction->lanes.items[rows[i].lane];
    }
    return count;
}

static size_t redact_gpu_samples(struct redaction *redaction, struct trace_gpu_sample *rows,
                                 size_t count)
{
    (void)redaction, (void)rows;
    return count;
}

static size_t redact_losses(struct redaction *redaction, struct trace_loss *rows, size_t count)
{
    (void)redaction, (void)rows;
    return count;
}

static size_t redact_host_samples(struct redaction *redaction, struct trace_host_sample *rows,
                                  size_t count)
{
    for (size_t i = 0; i < count; i++)
        rows[i].thread = redact_thread(redaction, rows[i].thread);
    return count;
}

static size_t redact_spans(struct redaction *redaction, struct trace_span *rows, size_t count)
{
    for (struct trace_span *span = rows; span < rows + count; span++) {
        span->thread = redact_thread(redaction, span->thread);
        span->text = span->kind == TRACE_SPAN_TIMER_CHANGE
                         ? add_text(redaction, "the reason is redacted")
                         : redact_string(redaction, ROLE_KERNEL, span->text);
    }
    return count;
}

static size_t redact_activities(struct redaction *redaction, struct trace_activity *rows,
                                size_t count)
{
    for (struct trace_activity *activity = rows; activity < rows + count; activity++) {
        activity->thread = redact_thread(redaction, activity->thread);
        activity->name = redact_string(redaction, ROLE_CALL, activity->name);
    }
    return count;
}

static size_t redact_arguments(struct redaction *redaction, struct trace_arguments *rows,
                               size_t count)
{
    for (size_t i = 0; i < count; i++)
        rows[i].kernel = redact_string(redaction, ROLE_KERNEL, rows[i].kernel);
    return count;
}

/* Only what has the form of an API's own name for an error is kept. */
static uint32_t redact_error(struct redaction *redaction, uint32_t id)
{
    const char *text = original_text(redaction, id);
    const size_t longest = 64; /* such a pattern recurses for each letter */
    bool is_plain =
        strlen(text) <= longest &&
        fnmatch("@(@(CL|CUDA_ERROR)_+([A-Z_])|error ?(-)+([0-9]))", text, FNM_EXTMATCH) == 0;

    return add_text(redaction,
                    is_plain ? text : pseudonym_of(redaction->pseudonyms, "error", text));
}

static size_t redact_failures(struct redaction *redaction, struct trace_failure *rows, size_t count)
{
    for (struct trace_failure *failure = rows; failure < rows + count; failure++) {
        enum role role = failure->kind == TRACE_KERNEL ? ROLE_KERNEL : ROLE_OPERATION;
        failure->kernel = redact_string(redaction, role, failure->kernel);
        failure->error = redact_error(redaction, failure->error);
        failure->thread = redact_thread(redaction, failure->thread);
    }
    return count;
}

static size_t redact_node_samples(struct redaction *redaction, struct trace_node_sample *rows,
                                  size_t count)
{
    for (size_t i = 0; i < count; i++) {
        rows[i].graph = redact_string(redaction, ROLE_OPERATION, rows[i].graph);
        rows[i].kernel = redact_string(redaction, ROLE_KERNEL, rows[i].kernel);
    }
    return count;
}

static bool is_python(const struct redaction *redaction, const struct trace_stack_frame *frame)
{
    return strcmp(original_text(redaction, frame->build_id), TRACE_PYTHON_FRAME) == 0;
}

/* What a frame is to those who read the stack. */
struct standing {
    enum owner owner;
    bool names_tool;
};

static struct standing standing_of(const struct redaction *redaction,
                                   const struct trace_stack_frame *frame)
{
    const char *module = original_text(redaction, frame->module);

    if (!is_python(redaction, frame))
        return (struct standing){.owner = owner_of_module(module)};
    return known_frame_of(module) ? (struct standing){OWNER_RUNTIME, true}
                                  : (struct standing){.owner = owner_of_python_file(module)};
}

/* Under pseudonyms a library looks like the app, so only the frames closest to being the app's own
 * are kept, and those by which a data loader or a compiler is known. `kept` may be `frames`, or lie
 * before it. */
static size_t redact_stack(struct redaction *redaction, const struct trace_stack_frame *frames,
                           size_t depth, struct trace_stack_frame *kept)
{
    enum owner closest = OWNER_LIBRARY;
    size_t count = 0;

    for (size_t i = 0; i < depth && closest != OWNER_APP; i++) {
        enum owner owner = standing_of(redaction, &frames[i]).owner;
        closest = owner < closest ? owner : closest;
    }
    for (size_t i = 0; i < depth; i++) {
        struct trace_stack_frame frame = frames[i];
        struct standing standing = standing_of(redaction, &frame);
        if (standing.owner != closest && !standing.names_tool)
            continue;
        frame.module =
            redact_string(redaction, standing.names_tool ? ROLE_TOOL : ROLE_FILE, frame.module);
        frame.build_id = redact_string(redaction, ROLE_BUILD_ID, frame.build_id);
        frame.offset = standing.names_tool ? 0 : frame.offset;
        frame.kernel = redact_string(redaction, ROLE_KERNEL, frame.kernel);
        frame.thread = redact_thread(redaction, frame.thread);
        frame.depth = count;
        kept[count++] = frame;
    }
    return count;
}

static size_t redact_stack_frames(struct redaction *redaction, struct trace_stack_frame *rows,
                                  size_t count)
{
    size_t kept = 0;

    for (size_t first = 0, depth; first < count; first += depth) {
        depth = trace_stack_depth(rows + first, count - first);
        kept += redact_stack(redaction, rows + first, depth, rows + kept);
    }
    return kept;
}

static size_t redact_facts(struct redaction *redaction, struct trace_fact *rows, size_t count)
{
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        const char *key = original_text(redaction, rows[i].key);
        char *value =
            redact_fact(redaction->pseudonyms, key, original_text(redaction, rows[i].value));
        if (value)
            rows[kept++] = (struct trace_fact){rows[i].device, add_text(redaction, key),
                                               add_text(redaction, value)};
        free(value);
    }
    return kept;
}

static bool take(void *context, const struct trace_batch *original, struct error *error)
{
    struct redaction *redaction = context;
    struct trace_batch *batch = &redaction->batch;

    follow_catalog(redaction);
    trace_batch_clear(batch);
#define X(type, member)                                                                  \
    if (!trace_batch_add_##member(batch, original->member.rows, original->member.count)) \
        out_of_memory();                                                                 \
    if (batch->member.count)                                                             \
        batch->member.count = redact_##member(redaction, batch->member.rows, batch->member.count);
    TRACE_TABLES(X)
#undef X
    return redaction->sink.take(redaction->sink.context, batch, error);
}

bool redact_read(const struct recording *recording, struct pseudonyms *pseudonyms,
                 struct trace_catalog *catalog, struct input_sink sink, struct error *error)
{
    struct redaction redaction = {.pseudonyms = pseudonyms,
                                  .original = input_catalog_new(),
                                  .redacted = catalog,
                                  .threads = input_catalog_new(),
                                  .sink = sink};

    bool done =
        input_read(recording, redaction.original, (struct input_sink){take, &redaction}, error);
    trace_catalog_free(redaction.original);
    trace_catalog_free(redaction.threads);
    free(redaction.strings.items);
    free(redaction.shapes.items);
    free(redaction.lanes.items);
    trace_batch_free(&redaction.batch);
    return done;
}

const char *redact_file_name(const struct recording *recording, struct pseudonyms *pseudonyms)
{
    return pseudonym_of(pseudonyms, "trace", basename(recording->paths.items[0]));
}
