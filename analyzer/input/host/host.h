/* What a profile says of the host's threads. It is gathered in any order, and then handed to the
 * importer in the order of time, as activities with their stacks. */
#ifndef KWATCH_INPUT_HOST_HOST_H
#define KWATCH_INPUT_HOST_HOST_H

#include "analyzer/input/host/activities.h"
#include "analyzer/input/importer.h"

/* As in struct trace_stack_frame. */
struct host_frame {
    uint32_t module, build_id;
    uint64_t offset;
};

struct host {
    struct importer *importer;
    struct activities activities;
    struct nesting python_calls; /* the text is the file, and the number its line */

    struct nesting steps;         /* of each process, in place of a thread; the text is the name */
    struct trace_catalog *stacks; /* its strings are arrays of frames */
    uint32_t python;              /* TRACE_PYTHON_FRAME in the catalog, once needed */
    size_t activities_done;
    LIST(struct stack_use) stack_uses; /* by stack */
    uint32_t batch;                    /* counts those that have been filled */
    int64_t last_stack_ns;
};

struct host host_new(struct importer *importer);
void host_free(struct host *host);

/* For an activity to refer to. The frames go from the innermost. */
uint32_t host_add_stack(struct host *host, const struct host_frame *frames, size_t depth);

/* A range that a program or a profiler has named. Most names mean nothing to kwatch. */
void host_add_annotation(struct host *host, uint32_t process, struct thread_interval when,
                         const char *name, size_t length);

/* Comes after the last addition, and before any of what follows. */
void host_settle(struct host *host);

/* The name of the profiler's step that a process was in, or 0. */
uint32_t host_step_at(const struct host *host, uint32_t process, int64_t time_ns);

/* Adds to the importer's batch the stack of a launch: that of the Python calls around it, or else
 * the one given. False if there is none. */
bool host_write_call_site(struct host *host, uint32_t stack, struct trace_stack_frame launch);

/* Adds to the importer's batch the activities that begin before a moment, and flushes it. */
void host_flush(struct host *host, int64_t until_ns);

#endif
