/* The frameworks' files that are on a stack only while they load data, compile, save or import. */
#ifndef KWATCH_SYMBOLS_KNOWN_FRAMES_H
#define KWATCH_SYMBOLS_KNOWN_FRAMES_H

enum purpose {
    PURPOSE_INPUT,
    PURPOSE_COMPILE,
    PURPOSE_OTHER, /* the detail is left to what the thread does */
};

struct tool {
    enum purpose purpose;
    const char *name; /* "PyTorch's DataLoader" */
    const char *advice;
    const char *reason; /* in place of that of the detail, or NULL */
};

struct known_frame {
    const char *path; /* a part of the file's, from a slash on */
    const struct tool *tool;
};

/* NULL for any other file. */
const struct known_frame *known_frame_of(const char *python_file);

#endif
