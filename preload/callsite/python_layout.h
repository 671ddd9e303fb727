/* Where the process's CPython keeps what kwatch reads. Offsets are in bytes. */
#ifndef KWATCH_CALLSITE_PYTHON_LAYOUT_H
#define KWATCH_CALLSITE_PYTHON_LAYOUT_H

#include "preload/callsite/python_lines.h"

#define NO_FIELD (-1)

/* What all releases share. */
#define OBJECT_TYPE 8 /* elsewhere in builds without a GIL, which then show no frames */
#define OBJECT_LENGTH 16
#define BYTES_CONTENT 32
#define TEXT_FLAGS 32
#define STATE_NEXT 8
#define STATE_INTERPRETER 16

struct python_layout {
    int minor;
    struct {
        int thread, frame;
        int cframe_frame; /* where `frame` leads to a _PyCFrame first */
    } state;
    struct {
        int caller, code, instruction;
        /* A byte, and its value in the outermost frame of a thread. A frame that has returned or
         * yielded has no caller either, but another value. */
        int status, outermost;
    } frame;
    struct {
        int file, first_line, line_table;
        int instructions; /* NO_FIELD where a frame has its instruction's number, not its address */
    } code;
    struct {
        int ascii, other;
    } text_header;
    struct {
        int interpreter, gil, collecting;
    } runtime;
    /* Of `gil` and `collecting`, a release has each either here or in the runtime. */
    struct {
        int first_state, gil_pointer, collecting;
    } interpreter;
    line_finder *find_line;
};

struct python {
    struct python_layout layout;
    uintptr_t runtime, code_type, text_type; /* all 0 without an interpreter */
};

extern struct python python;

/* Once, and not under the loader's lock. Returns an address within the interpreter, or 0 if the
 * process has none of a release that is known here. */
uintptr_t python_load(void);

#endif
