#include "analyzer/symbols/own_frame.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/names.h"
#include "analyzer/symbols/binary.h"
#include "analyzer/symbols/ownership.h"
#include "analyzer/symbols/source_path.h"
#include "preload/trace/records.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAX_INLINED 32

/* Without symbols, the frames of a static CUDA runtime cannot be told from the app's. This many
 * reach past them and nvcc's stubs. */
#define MAX_BARE_OFFSETS 5

/* From the most telling. Among equals the innermost is taken. */
enum worth {
    APP_SOURCE_LINE,
    APP_PYTHON_LINE,
    PACKAGE_PYTHON_LINE,
    APP_FUNCTION,
    APP_ADDRESS,
    FRAMEWORK_PYTHON_LINE,
    AUTOGRAD_NODE, /* PyTorch's backward pass has a thread without Python frames */
    LIBRARY_FUNCTION,
    LIBRARY_ADDRESS,
    WORTHLESS,
};

struct opened {
    const struct frame *frame;
    struct binary *binary;
};

struct search {
    LIST(struct opened) opened;
    const struct frame *end;
    char *kernel;       /* demangled */
    bool is_past_stubs; /* CUDA's launch code has been seen */
    enum worth worth;
    const struct frame *frame;
    struct location location;
};

/* The location's text is the binary's, so all stay open until the search is over. */
static struct binary *binary_of(struct search *search, const struct frame *frame)
{
    for (size_t i = 0; i < search->opened.count; i++) {
        const struct opened *opened = &search->opened.items[i];
        if (strcmp(opened->frame->module, frame->module) == 0 &&
            strcmp(opened->frame->build_id, frame->build_id) == 0)
            return opened->binary;
    }
    struct binary *binary = binary_open(frame->module, frame->build_id);
    *LIST_ADD(&search->opened) = (struct opened){frame, binary};
    return binary;
}

static bool is_python(const struct frame *frame)
{
    return strcmp(frame->build_id, TRACE_PYTHON_FRAME) == 0;
}

/* The function, if another tool has named it; otherwise NULL. */
static const char *given_name(const struct frame *frame)
{
    size_t length = strlen(TRACE_NAMED_FRAME);

    return strncmp(frame->build_id, TRACE_NAMED_FRAME, length) ? NULL : frame->build_id + length;
}

/* A return address may already belong to the next line, or the next function. */
static uint64_t call_address(const struct frame *frame)
{
    return frame->offset - 1;
}

/* Without the ".isra.0" or ".cold" of a compiler's copy. The caller frees it. */
static char *full_name_of(const char *symbol)
{
    char *plain = xasprintf("%.*s", (int)strcspn(symbol, "."), symbol);
    char *name = name_demangle(plain);

    free(plain);
    return name;
}

static void offer(struct search *search, enum worth worth, const struct frame *frame,
                  struct location location)
{
    if (worth >= search->worth)
        return;
    search->worth = worth;
    search->frame = frame;
    search->location = location;
}

static void consider_python(struct search *search, const struct frame *frame)
{
    static const enum worth worths[] = {
        [OWNER_APP] = APP_PYTHON_LINE,
        [OWNER_PACKAGE] = PACKAGE_PYTHON_LINE,
        [OWNER_LIBRARY] = FRAMEWORK_PYTHON_LINE,
        [OWNER_RUNTIME] = WORTHLESS,
    };

    offer(search, worths[owner_of_python_file(frame->module)], frame, (struct location){0});
}

static enum worth worth_in_app(struct search *search, const struct location *location)
{
    char *function = location->function ? full_name_of(location->function) : NULL;
    enum owner owner = owner_of_code(function, location->file);

    /* The last stub has the kernel's own name, and the line of its definition. */
    if (function && search->is_past_stubs && have_same_base_name(function, search->kernel))
        owner = OWNER_RUNTIME;
    search->is_past_stubs |= is_cuda_launch_code(function);
    free(function);
    if (owner != OWNER_APP)
        return owner == OWNER_LIBRARY ? LIBRARY_FUNCTION : WORTHLESS;
    if (location->file && location->line > 0)
        return APP_SOURCE_LINE;
    return location->function ? APP_FUNCTION : APP_ADDRESS;
}

static void consider_app(struct search *search, const struct frame *frame)
{
    struct location locations[MAX_INLINED] = {{.function = given_name(frame)}};
    size_t count = 1;

    if (!given_name(frame))
        count =
            binary_locate(binary_of(search, frame), call_address(frame), locations, MAX_INLINED);
    for (size_t i = 0; i < count; i++)
        offer(search, worth_in_app(search, &locations[i]), frame, locations[i]);
}

static void consider_library(struct search *search, const struct frame *frame)
{
    const char *function = given_name(frame)
                               ? given_name(frame)
                               : binary_function(binary_of(search, frame), call_address(frame));
    bool is_node = function && strstr(function, "autograd") && strstr(function, "Backward");

    offer(search,
          is_node    ? AUTOGRAD_NODE
          : function ? LIBRARY_FUNCTION
                     : LIBRARY_ADDRESS,
          frame, (struct location){.function = function});
}

static char *describe_place(const struct search *search)
{
    const struct frame *frame = search->frame;

    if (is_python(frame))
        return xasprintf("%s:%" PRIu64, source_path_shorten(frame->module), frame->offset);
    if (given_name(frame))
        return xstrdup(basename(frame->module));
    if (search->location.file && search->location.line > 0)
        return xasprintf("%s:%d", source_path_shorten(search->location.file),
                         search->location.line);

    char *text = xasprintf("%s+0x%" PRIx64, basename(frame->module), call_address(frame));
    for (int i = 1; search->worth == APP_ADDRESS && i < MAX_BARE_OFFSETS; i++) {
        if (frame + i == search->end || strcmp(frame[i].module, frame->module) != 0)
            break;
        char *longer = xasprintf("%s from +0x%" PRIx64, text, call_address(frame + i));
        free(text);
        text = longer;
    }
    return text;
}

static char *describe(const struct search *search)
{
    char *place = describe_place(search);

    if (!search->location.function)
        return place;
    char *full_name = full_name_of(search->location.function);
    char **short_name = names_shorten(&full_name, 1);
    char *text = xasprintf("%s (%s)", short_name[0], place);
    free(short_name[0]);
    free(short_name);
    free(full_name);
    free(place);
    return text;
}

static void search_end(struct search *search)
{
    for (size_t i = 0; i < search->opened.count; i++)
        binary_close(search->opened.items[i].binary);
    free(search->opened.items);
    free(search->kernel);
}

char *own_frame_describe(const struct frame *frames, size_t count, const char *kernel)
{
    struct search search = {
        .end = frames + count, .kernel = name_demangle(kernel), .worth = WORTHLESS};

    for (size_t i = 0; i < count && search.worth != APP_SOURCE_LINE; i++) {
        if (is_python(&frames[i]))
            consider_python(&search, &frames[i]);
        else if (owner_of_module(frames[i].module) == OWNER_APP)
            consider_app(&search, &frames[i]);
    }
    /* Libraries are large, so they are opened only when there is nothing better. */
    for (size_t i = 0; i < count && search.worth > AUTOGRAD_NODE; i++)
        if (!is_python(&frames[i]) && owner_of_module(frames[i].module) == OWNER_LIBRARY)
            consider_library(&search, &frames[i]);

    char *text = search.frame ? describe(&search) : NULL;
    search_end(&search);
    return text;
}

/* Takes the text. Libraries call each other to and fro, so between the app's lines each shows once.
 */
static void add_line(struct stack_lines *lines, char *text, bool is_own)
{
    for (size_t i = lines->list.count; !is_own && i-- > 0 && !lines->list.items[i].is_own;) {
        if (strcmp(lines->list.items[i].text, text) == 0) {
            free(text);
            return;
        }
    }
    *LIST_ADD(&lines->list) = (struct stack_line){text, is_own};
}

struct stack_lines stack_lines_of(const struct frame *frames, size_t count, const char *kernel)
{
    struct search search = {.kernel = name_demangle(kernel)};
    struct stack_lines lines = {0};

    for (const struct frame *frame = frames; frame < frames + count; frame++) {
        search.end = frame + 1;
        search.worth = WORTHLESS;
        if (is_python(frame))
            consider_python(&search, frame);
        else if (owner_of_module(frame->module) == OWNER_APP)
            consider_app(&search, frame);
        else if (owner_of_module(frame->module) == OWNER_LIBRARY)
            add_line(&lines, xstrdup(basename(frame->module)), false);
        if (search.worth != WORTHLESS)
            add_line(&lines, describe(&search),
                     search.worth <= APP_ADDRESS && search.worth != PACKAGE_PYTHON_LINE);
    }
    search_end(&search);
    return lines;
}

void stack_lines_free(struct stack_lines *lines)
{
    for (size_t i = 0; i < lines->list.count; i++)
        free(lines->list.items[i].text);
    free(lines->list.items);
}
