/* Launches are made without the GIL, so the interpreter may be doing anything on another thread,
 * and none of its functions is called. All is read with peek(), so a wrong guess costs only the
 * frames. */
#include "preload/callsite/python_stack.h"

#include "preload/callsite/python_layout.h"
#include "preload/callsite/walk_memory.h"
#include "preload/recorder/threads.h"
#include "preload/telemetry/text.h"

#include <limits.h>
#include <pthread.h>

#define POINTER_TAGS 3

/* Python's own limit is 1000 calls, and from 3.12 on a call from C makes two frames. */
#define MAX_DEPTH 2048

/* Of a stack in too many files, this many inner ones are kept, and then the outermost. A compiler
 * goes through dozens, and the app's own lie outside those. */
#define INNER_FILES 16
#define MAX_FILES 256

/* Of reading a running thread's frames, before the sample goes without. */
#define ATTEMPTS 6

/* A string's flags: the bytes of a character, whether characters follow the header, and its kind.
 */
#define TEXT_WIDTH(flags) ((flags) >> 2 & 7)
#define TEXT_IS_COMPACT 0x20
#define TEXT_IS_ASCII 0x40

struct frame {
    uintptr_t address, code, instruction;
};

/* A thread's frames as of one reading, from the innermost. */
struct chain {
    size_t first; /* those before it are not believed */
    size_t depth;
    struct frame frames[MAX_DEPTH];
    /* Room for naming them. */
    struct {
        uintptr_t file;
        int line;
    } places[MAX_FILES];
};

static const struct python_layout *const layout = &python.layout;

static uintptr_t follow(uintptr_t structure, int offset)
{
    return peek_word(structure + offset) & ~(uintptr_t)POINTER_TAGS;
}

static uintptr_t innermost_frame(uintptr_t state)
{
    uintptr_t frame = follow(state, layout->state.frame);

    return layout->state.cframe_frame == NO_FIELD ? frame
                                                  : follow(frame, layout->state.cframe_frame);
}

/* False if the chain breaks off, as when a frame returns while it is being read. */
static bool read_chain(struct chain *chain, uintptr_t state)
{
    size_t instruction_bytes = layout->code.instructions == NO_FIELD ? sizeof(int) : sizeof(void *);
    uintptr_t frame = innermost_frame(state);
    uint8_t status;

    chain->first = chain->depth = 0;
    for (; frame && chain->depth < MAX_DEPTH; frame = follow(frame, layout->frame.caller))
        chain->frames[chain->depth++] =
            (struct frame){frame, follow(frame, layout->frame.code),
                           peek_number(frame + layout->frame.instruction, instruction_bytes)};
    if (frame || !chain->depth)
        return true;
    return peek(chain->frames[chain->depth - 1].address + layout->frame.status, &status, 1) &&
           status == layout->frame.outermost;
}

static long offset_in_code(const struct frame *frame)
{
    if (layout->code.instructions != NO_FIELD)
        return (long)(frame->instruction - frame->code - layout->code.instructions);
    long number = (int)frame->instruction;
    return layout->minor < 10 ? number : 2 * number;
}

static int line_of(const struct frame *frame)
{
    uintptr_t table = follow(frame->code, layout->code.line_table), start = table + BYTES_CONTENT;

    return layout->find_line((struct line_table){start, start + peek_word(table + OBJECT_LENGTH)},
                             (int)peek_number(frame->code + layout->code.first_line, sizeof(int)),
                             offset_in_code(frame));
}

/* 0 unless the frame is one of Python code. */
static uintptr_t file_of(uintptr_t code)
{
    if (follow(code, OBJECT_TYPE) != python.code_type)
        return 0;
    uintptr_t file = follow(code, layout->code.file);
    return follow(file, OBJECT_TYPE) == python.text_type ? file : 0;
}

static void add_frame(struct stack *stack, uintptr_t file, int line)
{
    uintptr_t flags = peek_number(file + TEXT_FLAGS, 1), length = peek_word(file + OBJECT_LENGTH);
    size_t header = flags & TEXT_IS_ASCII ? layout->text_header.ascii : layout->text_header.other;
    size_t width = TEXT_WIDTH(flags);
    char path[1024], *end = path;

    if (!(flags & TEXT_IS_COMPACT))
        return;
    for (size_t i = 0; i < length && end + UTF8_MAX_BYTES < path + sizeof path; i++)
        end = text_put_utf8(end, peek_number(file + header + i * width, width));
    *end = '\0';
    stack_add(stack, (struct stack_frame){path, TRACE_PYTHON_FRAME, (uintptr_t)line});
}

/* Only the innermost frame of each file is kept, which is all that a report would show. The app's
 * may lie under a hundred of a framework's. */
static void add_chain(struct stack *stack, struct chain *chain)
{
    size_t count = 0;

    for (size_t i = chain->first; i < chain->depth && count < MAX_FILES; i++) {
        uintptr_t file = file_of(chain->frames[i].code);
        size_t same = 0;

        while (same < count && chain->places[same].file != file)
            same++;
        if (!file || same < count)
            continue;
        chain->places[count].file = file;
        chain->places[count].line = line_of(&chain->frames[i]);
        count += chain->places[count].line > 0;
    }
    for (size_t i = 0; i < count; i++)
        if (i < INNER_FILES || count - i <= STACK_MAX_PYTHON_FRAMES - INNER_FILES)
            add_frame(stack, chain->places[i].file, chain->places[i].line);
}

/* Python keeps a thread's state under a thread-specific key, and the state names its thread. */
static bool walk_under_key(struct stack *stack, pthread_key_t key)
{
    static struct chain chain;
    uintptr_t state = (uintptr_t)pthread_getspecific(key);
    size_t depth_before = stack->depth;

    if (!state || peek_word(state + layout->state.thread) != pthread_self())
        return false;
    read_chain(&chain, state); /* a thread's frames are changed by that thread alone */
    add_chain(stack, &chain);
    return stack->depth > depth_before;
}

void python_stack_walk(struct stack *stack)
{
    static THREAD_LOCAL pthread_key_t known_key;

    if (!python.code_type || walk_under_key(stack, known_key))
        return;
    for (pthread_key_t key = 0; key < PTHREAD_KEYS_MAX; key++) {
        if (walk_under_key(stack, key)) {
            known_key = key;
            return;
        }
    }
}

/* Of the chain's frames, from the outermost, how many a later reading bears out. A frame that has
 * moved to another instruction is the last: those within it belong to another call. */
static size_t count_lasting(const struct chain *chain, const struct chain *later, bool *is_still)
{
    size_t count = 0;

    while (count < chain->depth - chain->first && count < later->depth) {
        const struct frame *was = &chain->frames[chain->depth - 1 - count];
        const struct frame *is = &later->frames[later->depth - 1 - count];

        if (was->address != is->address || was->code != is->code)
            break;
        count++;
        if (was->instruction != is->instruction) {
            *is_still = false;
            break;
        }
    }
    *is_still &= count == chain->depth && count == later->depth;
    return count;
}

static bool read_afresh(struct chain *chain, uintptr_t state)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        peek_afresh();
        if (read_chain(chain, state))
            return true;
    }
    return false;
}

/* A frame that is there both before and after it is named has kept its code alive meanwhile. */
bool python_stack_sample(struct stack *stack, uintptr_t state)
{
    static struct chain chain, later;
    size_t depth_before = stack->depth, text_before = stack->text_used;
    bool is_still = true;

    if (!state || !read_afresh(&chain, state))
        return false;
    for (int attempt = 0; attempt < ATTEMPTS && chain.first < chain.depth; attempt++) {
        add_chain(stack, &chain);
        size_t lasting = read_afresh(&later, state) ? count_lasting(&chain, &later, &is_still) : 0;
        if (lasting == chain.depth - chain.first)
            return is_still;
        chain.first = chain.depth - lasting;
        stack->depth = depth_before;
        stack->text_used = text_before;
    }
    return false;
}

bool python_stack_is_empty(uintptr_t state)
{
    return !state || !innermost_frame(state);
}
