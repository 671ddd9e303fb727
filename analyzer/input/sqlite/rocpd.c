/* The database that rocprofv3 writes ("rocpd", schema 3). The tables of one process have names
 * that end alike, in its UUID; a merged file has such a set for each process. */
#include "analyzer/input/amd.h"
#include "analyzer/input/sqlite/lookup.h"
#include "analyzer/input/sqlite/tool.h"
#include "preload/trace/facts.h"

#include <stdio.h>
#include <string.h>

#define MAX_PROCESSES 1024

struct process {
    struct importer *importer;
    struct database *database;
    struct profile *profile;
    uint32_t index;
    const char *ending;
    char table[128]; /* the name of the one that is being read */
    struct lookup strings, symbols, events, agents;
};

/* Every table of work starts with these columns, and that of calls with the first four. */
enum {
    START,
    END,
    EVENT,
    THREAD,
    STREAM,
    GRAPH,
    WORK_COLUMN_COUNT
};
#define CALL_COLUMNS "start", "end", "event_id", "tid"
#define WORK_COLUMNS CALL_COLUMNS, "stream_id", "graph_exec_id"

static const char *table_of(struct process *process, const char *stem)
{
    snprintf(process->table, sizeof process->table, "%s%s", stem, process->ending);
    return process->table;
}

static struct lookup_row *row_at(struct process *process, const struct lookup *lookup, int column)
{
    return lookup_find(lookup, database_integer(process->database, column));
}

/* A call and its work have events with one "stack_id". */
static int64_t correlation_of(struct process *process)
{
    const struct lookup_row *event = row_at(process, &process->events, EVENT);

    if (!event || event->number <= 0)
        return PROFILE_NO_CORRELATION;
    return (int64_t)process->index << 32 | (uint32_t)event->number;
}

static void add_work(struct process *process, int agent_column, const struct trace_shape *shape)
{
    struct database *database = process->database;
    int64_t start_ns = database_integer(database, START);
    struct profile_work work = {
        .correlation = correlation_of(process),
        .start_ns = start_ns,
        .duration_ns = importer_time_between(start_ns, database_integer(database, END)),
        .device = database_count(database, agent_column),
        .stream = process->index * PROFILE_STREAMS_PER_PROCESS + database_count(database, STREAM),
        .flags = database_integer(database, GRAPH) > 0 ? TRACE_LANE_IN_GRAPH : 0,
    };

    profile_add_work(process->profile, &work, shape);
}

static void read_kernels(struct process *process)
{
    enum {
        AGENT = WORK_COLUMN_COUNT,
        SYMBOL,
        GRID,
        BLOCK = GRID + 3,
        SHARED = BLOCK + 3,
        LOCAL
    };
    static const char *const columns[] = {WORK_COLUMNS,
                                          "agent_id",
                                          "kernel_id",
                                          "grid_size_x",
                                          "grid_size_y",
                                          "grid_size_z",
                                          "workgroup_size_x",
                                          "workgroup_size_y",
                                          "workgroup_size_z",
                                          "group_segment_size",
                                          "private_segment_size",
                                          NULL};
    struct database *database = process->database;

    database_scan(database, table_of(process, ROCPD_DISPATCHES), columns);
    while (database_next(database)) {
        struct lookup_row *symbol = row_at(process, &process->symbols, SYMBOL);

        if (!symbol || !symbol->text) {
            importer_fail(process->importer, "has a dispatch whose kernel has no name");
            return;
        }
        if (!symbol->name)
            symbol->name = importer_string(process->importer, symbol->text,
                                           amd_name_length(symbol->text, strlen(symbol->text)));

        struct trace_shape shape = {
            .name = symbol->name,
            .code.registers = symbol->number > 0 ? symbol->number : 0,
            .code.local_bytes = database_count(database, LOCAL),
            .shared_bytes = database_count(database, SHARED),
        };
        database_axes(database, GRID, shape.grid);
        database_axes(database, BLOCK, shape.block);
        amd_count_work_groups(&shape);
        add_work(process, AGENT, &shape);
    }
}

static void read_copies(struct process *process)
{
    enum {
        NAME = WORK_COLUMN_COUNT,
        BYTES,
        SOURCE,
        TARGET
    };
    struct database *database = process->database;

    database_scan(
        database, table_of(process, "rocpd_memory_copy"),
        (const char *[]){WORK_COLUMNS, "name_id", "size", "src_agent_id", "dst_agent_id", NULL});
    while (database_next(database)) {
        const struct lookup_row *name = row_at(process, &process->strings, NAME);
        const struct lookup_row *source = row_at(process, &process->agents, SOURCE);
        const char *direction = name && name->text ? name->text : "";
        int64_t bytes = database_integer(database, BYTES);
        struct trace_shape shape = {
            .kind = TRACE_COPY,
            .name = importer_copy_name(process->importer, direction, strlen(direction), false),
            .bytes = bytes > 0 ? bytes : 0,
        };
        bool is_from_gpu = source && source->text && !strcmp(source->text, "GPU");

        add_work(process, is_from_gpu ? SOURCE : TARGET, &shape);
    }
}

static void read_calls(struct process *process)
{
    const int name_column = THREAD + 1;
    struct database *database = process->database;

    database_scan(database, table_of(process, "rocpd_region"),
                  (const char *[]){CALL_COLUMNS, "name_id", NULL});
    while (database_next(database)) {
        const struct lookup_row *function = row_at(process, &process->strings, name_column);

        if (!function)
            continue;

        struct profile_call call = {
            .correlation = correlation_of(process),
            .when = {database_integer(database, START), database_integer(database, END),
                     database_count(database, THREAD)},
            .function = function->function,
        };
        profile_add_call(process->profile, &call, NULL);
    }
}

static void read_facts(struct process *process)
{
    struct database *database = process->database;

    database_scan(database, table_of(process, "rocpd_info_node"),
                  (const char *[]){"hostname", "release", NULL});
    if (database_next(database)) {
        importer_fact(process->importer, TRACE_WHOLE_RUN, FACT_HOST, database_text(database, 0));
        importer_fact(process->importer, TRACE_WHOLE_RUN, FACT_SYSTEM, database_text(database, 1));
    }
    database_scan(database, table_of(process, "rocpd_info_agent"),
                  (const char *[]){"id", "product_name", NULL});
    while (database_next(database))
        importer_fact(process->importer, database_count(database, 0), FACT_NAME,
                      database_text(database, 1));
}

static void read_process(struct process *process)
{
    struct database *database = process->database;

    if (!database_has(database, table_of(process, ROCPD_DISPATCHES), "start"))
        importer_fail(process->importer,
                      "is rocprofv3's, in a layout that kwatch does not know: "
                      "export it with `rocpd convert --output-format csv -i FILE`");
    process->strings = lookup_read(database, table_of(process, "rocpd_string"), "string", "");
    process->events = lookup_read(database, table_of(process, "rocpd_event"), "", "stack_id");
    process->agents = lookup_read(database, table_of(process, "rocpd_info_agent"), "type", "");
    process->symbols = lookup_read(database, table_of(process, "rocpd_info_kernel_symbol"),
                                   "kernel_name", "arch_vgpr_count");
    read_kernels(process);
    read_copies(process);
    read_calls(process);
    read_facts(process);
    lookup_free(&process->strings);
    lookup_free(&process->events);
    lookup_free(&process->agents);
    lookup_free(&process->symbols);
}

void rocpd_read(struct database *database, struct importer *importer, struct profile *profile)
{
    struct sentences endings = database_tables(database, ROCPD_DISPATCHES);

    if (endings.list.count > MAX_PROCESSES)
        importer_fail(importer, "has more than %d processes", MAX_PROCESSES);
    for (size_t i = 0; i < endings.list.count && !importer->failed; i++)
        read_process(
            &(struct process){importer, database, profile, i, .ending = endings.list.items[i]});
    sentences_free(&endings);
    if (!profile_has_kernels(profile))
        importer_fail(importer, "has no kernels: record with `rocprofv3 --kernel-trace`, or with "
                                "--runtime-trace for calls and copies as well");
}
