/* Launches are made without the GIL, and waiting for it could deadlock, so the calls that hand out
 * frames are closed to us. But a thread's frames are changed by that thread alone, and it is here.
 * Links are followed with peek_word(); Python's own functions, which only read, are given nothing
 * but objects whose type has been checked. */
#include "preload/callsite/python_stack.h"

#include "preload/callsite/peek.h"
#include "preload/interpose/interpose.h"
#include "preload/telemetry/text.h"
#include "preload/trace/records.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/types.h>

#define OBJECT_TYPE 8 /* elsewhere in builds without a GIL, which then show no frames */
#define POINTER_TAGS 3
#define NONE (-1)
#define MAX_DEPTH 256

#define PUBLIC_LINE "PyFrame_GetLineNumber"
#define UNSTABLE_LINE "PyUnstable_InterpreterFrame_GetLine"

/* Offsets in bytes, from each release's headers. They are fixed within a release. */
static const struct layout {
    const char *release;
    int state_frame;  /* in PyThreadState */
    int cframe_frame; /* where that leads to a _PyCFrame first */
    int frame_caller, frame_code;
    int code_file;
    const char *line_of_frame;
} layouts[] = {
    {"3.8.", 24, NONE, 24, 32, 104, PUBLIC_LINE},  {"3.9.", 24, NONE, 24, 32, 104, PUBLIC_LINE},
    {"3.10.", 24, NONE, 24, 32, 104, PUBLIC_LINE}, {"3.11.", 56, 8, 48, 32, 112, NULL},
    {"3.12.", 56, 0, 8, 0, 112, UNSTABLE_LINE},    {"3.13.", 72, NONE, 8, 0, 112, UNSTABLE_LINE},
    {"3.14.", 72, NONE, 8, 0, 112, UNSTABLE_LINE},
};

/* 3.11 exports no function for a frame's line. */
#define FRAME_INSTRUCTION_3_11 56
#define CODE_INSTRUCTIONS_3_11 184

static struct {
    const struct layout *layout; /* NULL without an interpreter */
    uintptr_t code_type, text_type;
    int (*is_initialized)(void);
    uintptr_t (*thread_state)(void);
    int (*line_of_frame)(uintptr_t frame);
    int (*line_of_instruction)(uintptr_t code, int offset);
    ssize_t (*text_length)(uintptr_t text);
    uint32_t (*text_character)(uintptr_t text, ssize_t index);
} python;

static void *need(const char *name, bool *is_whole)
{
    void *symbol = real_dlsym(RTLD_DEFAULT, name);

    if (!symbol) {
        *is_whole = false;
        dlerror(); /* our failures are not for the app to find */
    }
    return symbol;
}

uintptr_t python_stack_load(void)
{
    const struct layout *layout = NULL;
    bool is_whole = true;
    const char *(*version)(void) = need("Py_GetVersion", &is_whole);

    for (size_t i = 0; version && i < sizeof layouts / sizeof *layouts; i++)
        if (strncmp(version(), layouts[i].release, strlen(layouts[i].release)) == 0)
            layout = &layouts[i];
    if (!layout)
        return 0;
    python.code_type = (uintptr_t)need("PyCode_Type", &is_whole);
    python.text_type = (uintptr_t)need("PyUnicode_Type", &is_whole);
    python.is_initialized = need("Py_IsInitialized", &is_whole);
    python.thread_state = need("PyGILState_GetThisThreadState", &is_whole);
    python.line_of_instruction = need("PyCode_Addr2Line", &is_whole);
    python.text_length = need("PyUnicode_GetLength", &is_whole);
    python.text_character = need("PyUnicode_ReadChar", &is_whole);
    if (layout->line_of_frame)
        python.line_of_frame = need(layout->line_of_frame, &is_whole);
    if (!is_whole)
        return 0;
    python.layout = layout;
    return (uintptr_t)version;
}

/* The pointer at an offset in a structure, or 0. */
static uintptr_t follow(uintptr_t structure, int offset)
{
    uintptr_t pointer;

    return peek_word(structure + offset, &pointer) ? pointer & ~(uintptr_t)POINTER_TAGS : 0;
}

static int line_of(uintptr_t frame, uintptr_t code)
{
    uintptr_t instruction;

    if (python.line_of_frame)
        return python.line_of_frame(frame);
    if (!peek_word(frame + FRAME_INSTRUCTION_3_11, &instruction))
        return 0;
    return python.line_of_instruction(code, (int)(instruction - code - CODE_INSTRUCTIONS_3_11));
}

/* 0 unless the frame is one of Python code. */
static uintptr_t file_of(uintptr_t code)
{
    if (follow(code, OBJECT_TYPE) != python.code_type)
        return 0;
    uintptr_t file = follow(code, python.layout->code_file);
    return follow(file, OBJECT_TYPE) == python.text_type ? file : 0;
}

static void add_frame(struct stack *stack, uintptr_t file, int line)
{
    static char path[1024];
    ssize_t length = python.text_length(file);
    char *end = path;

    for (ssize_t i = 0; i < length && end + UTF8_MAX_BYTES < path + sizeof path; i++)
        end = text_put_utf8(end, python.text_character(file, i));
    *end = '\0';
    if (line > 0)
        stack_add(stack, (struct stack_frame){path, TRACE_PYTHON_FRAME, (uintptr_t)line});
}

/* Only the innermost frame of each file is kept, which is all that a report would show. The app's
 * may lie under a hundred of a framework's. */
void python_stack_walk(struct stack *stack)
{
    const struct layout *layout = python.layout;
    uintptr_t files[STACK_MAX_PYTHON_FRAMES];
    size_t file_count = 0;

    if (!layout || !python.is_initialized())
        return;
    uintptr_t frame = follow(python.thread_state(), layout->state_frame);
    if (layout->cframe_frame != NONE)
        frame = follow(frame, layout->cframe_frame);
    for (int depth = 0; frame && depth < MAX_DEPTH && file_count < STACK_MAX_PYTHON_FRAMES;
         depth++) {
        uintptr_t code = follow(frame, layout->frame_code), file = file_of(code);
        size_t same = 0;

        while (same < file_count && files[same] != file)
            same++;
        if (file && same == file_count) {
            files[file_count++] = file;
            add_frame(stack, file, line_of(frame, code));
        }
        frame = follow(frame, layout->frame_caller);
    }
}
