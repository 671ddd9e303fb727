/* Reads the traces of running processes as they grow, appear and rotate. A look costs what is new
 * since the last one, however old the run is. */
#ifndef KWATCH_INPUT_FOLLOWER_H
#define KWATCH_INPUT_FOLLOWER_H

#include "analyzer/input/input.h"

/* Where the batches of one process go. The catalog is the caller's. */
struct follow_target {
    struct trace_catalog *catalog;
    struct input_sink sink;
};

struct follow_handler {
    /* Is asked once for each process, before its first batch. */
    struct follow_target (*found)(void *context, const char *path);
    void *context;

    /* Of a trace that is longer when it is found, only the first facts and about this much of the
     * end are read. 0 reads all. */
    off_t backlog_bytes;
};

struct follower;

/* A name is a trace, which is followed into its later parts, or a folder, which may be empty or not
 * yet made. With none: the newest run in KWATCH_DIR or the current folder, and all later ones. */
struct follower *follower_new(char *const *names, size_t name_count, struct follow_handler handler,
                              struct error *error);
void follower_free(struct follower *follower);

/* Delivers the whole frames that are new, without waiting. After a failure, a sink's too, the next
 * call goes on without the trace that failed. */
bool follower_poll(struct follower *follower, struct error *error);

#endif
