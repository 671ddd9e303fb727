/* What an nsys export says of the host's threads. */
#include "analyzer/input/sqlite/nsys.h"

#include "analyzer/base/text.h"

#include <stdlib.h>
#include <string.h>

/* Every table of the host's events starts with these columns. */
enum {
    START,
    END,
    THREAD,
    NAME,
    CHAIN,
    CORRELATION
};
#define EVENT_COLUMNS "start", "end", "globalTid"
#define CALL_COLUMNS EVENT_COLUMNS, "nameId", "callchainId"

/* In place of the stack of a backtrace in which CPython hands over its lock. */
#define IN_GIL (-1)

struct reader {
    struct database *database;
    struct profile *profile;
    struct host *host;
    const struct lookup *strings;
    bool work_has_process;
};

static struct lookup_row *string_at(const struct reader *reader, int column)
{
    struct lookup_row *row =
        lookup_find(reader->strings, database_integer(reader->database, column));

    return row && row->text ? row : NULL;
}

static uint32_t add_function(struct importer *importer, const char *symbol)
{
    char *text = xasprintf(TRACE_NAMED_FRAME "%s", symbol);
    uint32_t id = importer_string(importer, text, strlen(text));

    free(text);
    return id;
}

/* The number of each row is its stack. A frame has an address in the process, but an export does
 * not say where the module was, so only the function's name can be shown. */
static struct lookup read_backtraces(const struct reader *reader, const char *table)
{
    enum {
        ID,
        SYMBOL,
        MODULE,
        ADDRESS,
        IS_UNRESOLVED,
        IS_KERNEL,
        IS_SPECIAL
    };
    struct database *database = reader->database;
    struct importer *importer = reader->host->importer;
    struct host_frame frames[NESTING_MAX_DEPTH];
    struct lookup backtraces = {0};

    database_scan(database, table,
                  (const char *[]){"id", "symbol", "module", "originalIP", "unresolved",
                                   "kernelMode", "specialEntry", NULL});
    for (bool has_row = database_next(database); has_row;) {
        int64_t id = database_integer(database, ID);
        bool is_in_gil = false;
        size_t depth = 0;

        for (; has_row && database_integer(database, ID) == id; has_row = database_next(database)) {
            struct lookup_row *symbol = string_at(reader, SYMBOL);
            struct lookup_row *module = string_at(reader, MODULE);

            if (!symbol || !module || depth == NESTING_MAX_DEPTH ||
                database_count(database, IS_UNRESOLVED) || database_count(database, IS_KERNEL) ||
                database_count(database, IS_SPECIAL))
                continue;
            is_in_gil |=
                text_is_listed("take_gil drop_gil", symbol->text, strcspn(symbol->text, "."));
            if (!symbol->frame)
                symbol->frame = add_function(importer, symbol->text);
            frames[depth++] = (struct host_frame){lookup_name(module, importer), symbol->frame,
                                                  database_integer(database, ADDRESS)};
        }
        *LIST_ADD(&backtraces.rows) = (struct lookup_row){
            .id = id,
            .number = is_in_gil ? IN_GIL : (int64_t)host_add_stack(reader->host, frames, depth)};
    }
    lookup_sort(&backtraces);
    return backtraces;
}

static struct thread_interval read_interval(struct database *database)
{
    return (struct thread_interval){database_integer(database, START),
                                    database_integer(database, END),
                                    nsys_thread(database_integer(database, THREAD))};
}

static uint32_t read_process(const struct reader *reader)
{
    return reader->work_has_process ? nsys_process(database_integer(reader->database, THREAD)) : 0;
}

static void read_calls(const struct reader *reader, const char *table, const char *backtrace_table)
{
    static const struct function unnamed = {.queues = QUEUES_TRANSFER, .activity = NO_ACTIVITY};
    struct database *database = reader->database;
    struct lookup backtraces = read_backtraces(reader, backtrace_table);

    database_scan(database, table, (const char *[]){CALL_COLUMNS, "correlationId", NULL});
    while (database_next(database)) {
        const struct lookup_row *name = string_at(reader, NAME);
        const struct lookup_row *backtrace =
            lookup_find(&backtraces, database_integer(database, CHAIN));
        struct profile_call call = {
            .when = read_interval(database),
            .process = read_process(reader),
            .function = name ? name->function : unnamed,
        };

        call.correlation = nsys_correlation(database_integer(database, CORRELATION), call.process);
        if (backtrace && backtrace->number != IN_GIL)
            call.stack = backtrace->number;
        else if (backtrace && call.function.activity == TRACE_ACTIVITY_SLEEPING)
            call.function = (struct function){.name = "", .activity = TRACE_ACTIVITY_GIL};
        profile_add_call(reader->profile, &call, NULL);
    }
    lookup_free(&backtraces);
}

static void read_ranges(const struct reader *reader)
{
    const int text_column = NAME + 1;
    struct database *database = reader->database;

    database_scan(database, "NVTX_EVENTS", (const char *[]){EVENT_COLUMNS, "textId", "text", NULL});
    while (database_next(database)) {
        const struct lookup_row *registered = string_at(reader, NAME);
        const char *name = registered ? registered->text : database_text(database, text_column);

        host_add_annotation(reader->host, read_process(reader), read_interval(database), name,
                            strlen(name));
    }
}

void nsys_read_host(struct database *database, struct profile *profile,
                    const struct lookup *strings, bool work_has_process)
{
    struct reader reader = {database, profile, profile_host(profile), strings, work_has_process};

    read_calls(&reader, "CUPTI_ACTIVITY_KIND_RUNTIME", "CUDA_CALLCHAINS");
    read_calls(&reader, "OSRT_API", "OSRT_CALLCHAINS");
    read_ranges(&reader);
}
