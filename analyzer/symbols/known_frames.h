/* The frameworks' files that are on a stack only while they load data, compile, save or import. */
#ifndef KWATCH_SYMBOLS_KNOWN_FRAMES_H
#define KWATCH_SYMBOLS_KNOWN_FRAMES_H

enum purpose {
    PURPOSE_INPUT,
    PURPOSE_COMPILE,
    PURPOSE_CHECKPOINT, /* this and the next leave the detail to what the thread does */
    PURPOSE_IMPORT,
};

struct tool {
    enum purpose purpose;
    const char *name; /* "PyTorch's DataLoader" */
    const char *advice;
};

struct known_frame {
    const char *path; /* a part of the file's, from a slash on */
    const struct tool *tool;
};

/* NULL for any other file. */
const struct known_frame *known_frame_of(const char *python_file);

#endif
