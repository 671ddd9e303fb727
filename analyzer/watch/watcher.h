/* Follows the processes of a running job, and tells what it finds in them. */
#ifndef KWATCH_WATCH_WATCHER_H
#define KWATCH_WATCH_WATCHER_H

#include "analyzer/watch/process.h"

struct watch_event {
    enum {
        WATCH_PROCESS,    /* one is followed from at_ns on */
        WATCH_FINDING,    /* `finding`, which gets `number` */
        WATCH_END,        /* of the finding with `number` */
        WATCH_RETURN,     /* of that finding, as of at_ns */
        WATCH_UNFINISHED, /* `kernel` has not ended */
        WATCH_LOSS,       /* the first of the process's launches were lost */
        WATCH_BUILD,      /* `note` says that kernels were not built for speed */
        WATCH_EVENT_COUNT
    } kind;
    const struct watched_process *process;
    int64_t at_ns;   /* from the process's first launch */
    int64_t unix_ns; /* the same moment; either can be TRACE_UNKNOWN */
    unsigned number;
    const struct report *report; /* that holds the finding or the kernel */
    const struct finding *finding;
    const char *kernel, *note;
};

typedef void watch_listener(const struct watch_event *event);

struct watcher;

/* Takes names as follower_new() does. Unless `from_start`, a long trace is joined near its end. */
struct watcher *watcher_new(char *const *names, size_t name_count, bool from_start,
                            watch_listener *listener, struct error *error);
void watcher_free(struct watcher *watcher);

/* Reads and examines what is new. On the last poll nothing is held back for confirmation. A trace
 * that cannot be read is named on stderr and left out, and the result is false. */
bool watcher_poll(struct watcher *watcher, bool is_last);

/* Those that have launched something lately, ending with NULL. The caller frees the array. */
const struct watched_process **watcher_processes(const struct watcher *watcher);

#endif
