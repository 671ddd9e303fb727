/* What `nsys export --type sqlite` writes. */
#include "analyzer/input/sqlite/nsys.h"

#include "analyzer/input/sqlite/tool.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL_TABLE "CUPTI_ACTIVITY_KIND_KERNEL"

#define MAX_TENANTS 4096

/* One process on one GPU. */
struct tenant {
    uint32_t pid, cuda_device; /* as the process numbers it, after CUDA_VISIBLE_DEVICES */
    uint32_t gpu;              /* as the machine does */
    uint32_t first_stream;
    bool has_work;
};

struct reader {
    struct importer *importer;
    struct database *database;
    struct profile *profile;
    struct lookup strings;
    LIST(struct tenant) tenants;
};

/* Every table of work starts with these columns. */
enum {
    START,
    END,
    DEVICE,
    STREAM,
    CORRELATION,
    PROCESS,
    GRAPH_NODE,
    WORK_COLUMN_COUNT
};
#define WORK_COLUMNS \
    "start", "end", "deviceId", "streamId", "correlationId", "globalPid", "graphNodeId"

/* NULL if the column names none. */
static struct lookup_row *string_at(struct reader *reader, int column)
{
    return lookup_find(&reader->strings, database_integer(reader->database, column));
}

static struct tenant *tenant_of(struct reader *reader, uint32_t pid, uint32_t cuda_device)
{
    for (size_t i = 0; i < reader->tenants.count; i++) {
        struct tenant *tenant = &reader->tenants.items[i];

        if (tenant->pid == pid && tenant->cuda_device == cuda_device)
            return tenant;
    }
    if (reader->tenants.count == MAX_TENANTS)
        importer_fail(reader->importer, "has more than %d pairs of a process and a GPU",
                      MAX_TENANTS);

    struct tenant *tenant = LIST_ADD(&reader->tenants);
    *tenant = (struct tenant){.pid = pid, .cuda_device = cuda_device, .gpu = cuda_device};
    return tenant;
}

static void read_tenants(struct reader *reader)
{
    struct database *database = reader->database;

    database_scan(database, "TARGET_INFO_CUDA_DEVICE",
                  (const char *[]){"pid", "cudaId", "gpuId", NULL});
    while (database_next(database)) {
        struct tenant *tenant =
            tenant_of(reader, database_count(database, 0), database_count(database, 1));

        if (database_integer(database, 2) >= 0)
            tenant->gpu = database_count(database, 2);
    }
}

static void move_in(const struct reader *reader, struct tenant *tenant)
{
    for (size_t i = 0; i < reader->tenants.count; i++)
        if (reader->tenants.items[i].has_work && reader->tenants.items[i].gpu == tenant->gpu)
            tenant->first_stream += PROFILE_STREAMS_PER_PROCESS;
    tenant->has_work = true;
}

/* `own_stream` is for work that is on none of the program's streams, or 0. */
static void add_work(struct reader *reader, const struct trace_shape *shape, uint32_t own_stream,
                     uint32_t flags)
{
    struct database *database = reader->database;
    uint32_t pid = nsys_process(database_integer(database, PROCESS));
    struct tenant *tenant = tenant_of(reader, pid, database_count(database, DEVICE));
    int64_t start_ns = database_integer(database, START);

    if (!tenant->has_work)
        move_in(reader, tenant);

    struct profile_work work = {
        .correlation = nsys_correlation(database_integer(database, CORRELATION), pid),
        .start_ns = start_ns,
        .duration_ns = importer_time_between(start_ns, database_integer(database, END)),
        .device = tenant->gpu,
        .stream =
            tenant->first_stream + (own_stream ? own_stream : database_count(database, STREAM)),
        .flags = flags | (database_integer(database, GRAPH_NODE) > 0 ? TRACE_LANE_IN_GRAPH : 0),
    };
    profile_add_work(reader->profile, &work, shape);
}

static void read_kernels(struct reader *reader)
{
    enum {
        NAMES = WORK_COLUMN_COUNT,
        GRID = NAMES + 3,
        BLOCK = GRID + 3,
        REGISTERS = BLOCK + 3,
        STATIC_SHARED,
        DYNAMIC_SHARED,
        LOCAL
    };
    static const char *const columns[] = {WORK_COLUMNS,
                                          "mangledName",
                                          "demangledName",
                                          "shortName",
                                          "gridX",
                                          "gridY",
                                          "gridZ",
                                          "blockX",
                                          "blockY",
                                          "blockZ",
                                          "registersPerThread",
                                          "staticSharedMemory",
                                          "dynamicSharedMemory",
                                          "localMemoryPerThread",
                                          NULL};
    struct database *database = reader->database;

    database_scan(database, KERNEL_TABLE, columns);
    while (database_next(database)) {
        struct trace_shape shape = {
            .code.registers = database_count(database, REGISTERS),
            .code.local_bytes = database_count(database, LOCAL),
            .shared_bytes =
                database_count(database, STATIC_SHARED) + database_count(database, DYNAMIC_SHARED),
        };

        database_axes(database, GRID, shape.grid);
        database_axes(database, BLOCK, shape.block);
        for (int column = NAMES; column < GRID && !shape.name; column++) {
            struct lookup_row *string = string_at(reader, column);

            shape.name = string ? lookup_name(string, reader->importer) : 0;
        }
        if (!shape.name)
            importer_fail(reader->importer, "has a kernel whose name is not in StringIds");
        add_work(reader, &shape, 0, 0);
    }
}

static void add_named_work(struct reader *reader, enum trace_kind kind, const char *name,
                           int64_t bytes, uint32_t flags)
{
    struct trace_shape shape = {
        .kind = kind,
        .name = importer_string(reader->importer, name, strlen(name)),
        .bytes = bytes > 0 ? bytes : 0,
    };
    uint32_t own_stream = 0;

    if (strstr(name, IMPORTER_MIGRATION_SUFFIX))
        own_stream = IMPORTER_MIGRATION_STREAM;
    else if (!strcmp(name, IMPORTER_FAULTS_NAME))
        own_stream = IMPORTER_FAULTS_STREAM;
    add_work(reader, &shape, own_stream, flags);
}

/* The lane's flag for a copy between two of ENUM_CUDA_MEM_KIND. */
static uint32_t host_memory(int64_t source, int64_t target)
{
    enum {
        PAGEABLE,
        PINNED
    };

    if (source == PAGEABLE || target == PAGEABLE)
        return TRACE_LANE_PAGEABLE;
    return source == PINNED || target == PINNED ? TRACE_LANE_PINNED : 0;
}

static void read_copies_and_fills(struct reader *reader)
{
    /* By ENUM_CUDA_MEMCPY_OPER. */
    static const char *const directions[] = {"copy",
                                             "HtoD",
                                             "DtoH",
                                             "HtoA",
                                             "AtoH",
                                             "AtoA",
                                             "AtoD",
                                             "DtoA",
                                             "DtoD",
                                             "HtoH",
                                             "PtoP",
                                             "HtoD" IMPORTER_MIGRATION_SUFFIX,
                                             "DtoH" IMPORTER_MIGRATION_SUFFIX,
                                             "DtoD" IMPORTER_MIGRATION_SUFFIX};
    static const char *const columns[] = {WORK_COLUMNS, "bytes",   "copyKind",
                                          "srcKind",    "dstKind", NULL};
    enum {
        BYTES = WORK_COLUMN_COUNT,
        DIRECTION,
        SOURCE,
        TARGET
    };
    struct database *database = reader->database;

    database_scan(database, "CUPTI_ACTIVITY_KIND_MEMCPY", columns);
    while (database_next(database)) {
        uint32_t direction = database_count(database, DIRECTION);

        add_named_work(
            reader, TRACE_COPY, directions[direction < COUNT_OF(directions) ? direction : 0],
            database_integer(database, BYTES),
            host_memory(database_integer(database, SOURCE), database_integer(database, TARGET)));
    }
    database_scan(database, "CUPTI_ACTIVITY_KIND_MEMSET", columns);
    while (database_next(database))
        add_named_work(reader, TRACE_FILL, IMPORTER_FILL_NAME, database_integer(database, BYTES),
                       0);
    database_scan(database, "CUDA_UM_GPU_PAGE_FAULT_EVENTS", columns);
    while (database_next(database))
        add_named_work(reader, TRACE_COPY, IMPORTER_FAULTS_NAME, 0, 0);
}

/* Without --cuda-graph-trace=node, nsys times each replay as a whole. */
static void read_graphs(struct reader *reader)
{
    database_scan(reader->database, "CUPTI_ACTIVITY_KIND_GRAPH_TRACE",
                  (const char *[]){WORK_COLUMNS, "graphId", NULL});
    while (database_next(reader->database)) {
        char name[32];

        snprintf(name, sizeof name, "graph %u",
                 database_count(reader->database, WORK_COLUMN_COUNT));
        add_named_work(reader, TRACE_GRAPH, name, 0, 0);
    }
}

static void read_overheads(struct reader *reader, const char *table)
{
    /* Of ENUM_CUPTI_OVERHEAD_TYPE. Between the compiler and loading lies the profiler's own work.
     */
    enum {
        COMPILER = 2,
        MODULE_LOADING = 6,
        FUNCTION_LOADING = 7
    };
    struct database *database = reader->database;

    database_scan(database, table,
                  (const char *[]){"start", "end", "globalTid", "overheadType", NULL});
    while (database_next(database)) {
        int64_t start_ns = database_integer(database, 0);
        int64_t duration_ns = importer_time_between(start_ns, database_integer(database, 1));
        uint32_t thread = nsys_thread(database_count(database, 2)),
                 type = database_count(database, 3);
        enum trace_span_kind kind = type == COMPILER        ? TRACE_SPAN_JIT
                                    : type < MODULE_LOADING ? TRACE_SPAN_RECORDER
                                                            : TRACE_SPAN_LOADING;

        if (type >= COMPILER && type <= FUNCTION_LOADING)
            importer_span(reader->importer, kind, start_ns, duration_ns, thread);
    }
}

static void check_schema(struct reader *reader)
{
    struct database *database = reader->database;
    bool has_start = database_has(database, KERNEL_TABLE, "start");

    if (has_start != database_has(database, KERNEL_TABLE, "end"))
        importer_fail(reader->importer, "table " KERNEL_TABLE " lacks its start or end column");
    else if (!has_start && !database_has(database, "CUPTI_ACTIVITY_KIND_RUNTIME", "start"))
        importer_fail(reader->importer,
                      "has no CUDA trace: record one with `nsys profile -t cuda`");
}

void nsys_read(struct database *database, struct importer *importer, struct profile *profile)
{
    struct reader reader = {.importer = importer, .database = database, .profile = profile};

    check_schema(&reader);
    reader.strings = lookup_read(database, "StringIds", "value", "");
    read_tenants(&reader);
    read_kernels(&reader);
    read_copies_and_fills(&reader);
    read_graphs(&reader);
    nsys_read_host(database, profile, &reader.strings,
                   database_has(database, KERNEL_TABLE, "globalPid") ||
                       !database_has(database, KERNEL_TABLE, "start"));
    read_overheads(&reader, "CUPTI_ACTIVITY_KIND_OVERHEAD");
    read_overheads(&reader, "PROFILER_OVERHEAD");
    nsys_read_facts(database, importer);
    lookup_free(&reader.strings);
    free(reader.tenants.items);
}
