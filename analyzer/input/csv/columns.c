#include "analyzer/input/csv/columns.h"

#include <stdio.h>
#include <string.h>

_Static_assert(COLUMN_COUNT <= CSV_MAX_COLUMNS, "a header has a place for each column");

const char *const csv_kind_names[TRACE_KIND_COUNT] = {
    [TRACE_KERNEL] = "kernel",
    [TRACE_GRAPH] = "graph",
    [TRACE_COPY] = "copy",
    [TRACE_FILL] = "fill",
};

const char *const csv_timer_names[TRACE_TIMER_COUNT] = {
    [TRACE_TIMER_IMPORTED] = "imported",       [TRACE_TIMER_CUPTI] = "cupti",
    [TRACE_TIMER_EVENTS] = "events",           [TRACE_TIMER_OPENCL] = "opencl",
    [TRACE_UNTIMED_BUDGET] = "left_out",       [TRACE_UNTIMED_IN_GRAPH] = "in_graph",
    [TRACE_UNTIMED_UNFINISHED] = "unfinished", [TRACE_UNTIMED_FAILED] = "failed",
};

static const struct csv_column columns[COLUMN_COUNT] = {
    [COLUMN_CALL] = {"launch_ns", "launch call queued", .quantity = CSV_TIME, .is_guess = true},
    [COLUMN_START] = {"start_ns", "start starttime begin", .quantity = CSV_TIME},
    [COLUMN_DURATION] = {"duration_ns",
                         "duration dur kernelduration gpuduration kerneltime gputime devicetime",
                         .quantity = CSV_TIME},
    [COLUMN_KERNEL] = {"kernel", "kernel kernelname name function op operation label",
                       .quantity = CSV_TEXT},
    [COLUMN_GRID_X] = {"grid_x", "gridx grdx", .quantity = CSV_COUNT},
    [COLUMN_GRID_Y] = {"grid_y", "gridy grdy", .quantity = CSV_COUNT},
    [COLUMN_GRID_Z] = {"grid_z", "gridz grdz", .quantity = CSV_COUNT},
    [COLUMN_BLOCK_X] = {"block_x", "blockx blkx", .quantity = CSV_COUNT},
    [COLUMN_BLOCK_Y] = {"block_y", "blocky blky", .quantity = CSV_COUNT},
    [COLUMN_BLOCK_Z] = {"block_z", "blockz blkz", .quantity = CSV_COUNT},
    [COLUMN_STREAM] = {"stream", "stream streamid strm queue", .quantity = CSV_TEXT},
    [COLUMN_REGISTERS] = {"registers", "registers registersperthread regs regtrd",
                          .quantity = CSV_COUNT},
    [COLUMN_SHARED_BYTES] = {"shared_bytes", "sharedbytes sharedmemory", .quantity = CSV_BYTES},
    [COLUMN_KIND] = {"kind", "kind", .quantity = CSV_TEXT},
    [COLUMN_BYTES] = {"bytes", "bytes", .quantity = CSV_BYTES},
    [COLUMN_DEVICE] = {"device", "device deviceid gpu", .quantity = CSV_TEXT},
    [COLUMN_THREAD] = {"thread", "thread threadid tid", .quantity = CSV_TEXT},
    [COLUMN_RANGE] = {"range", "range", .quantity = CSV_TEXT},
    [COLUMN_TIMER] = {"timer", "timer", .quantity = CSV_TEXT},
    [COLUMN_LANE_FLAGS] = {"lane_flags", "laneflags", .quantity = CSV_COUNT},
    [COLUMN_LOCAL_BYTES] = {"local_bytes", "localbytes", .quantity = CSV_BYTES},
    [COLUMN_BLOCKS_PER_SM] = {"blocks_per_sm", "blockspersm", .quantity = CSV_COUNT},
    [COLUMN_CODE_HASH] = {"code_hash", "codehash", .quantity = CSV_TEXT},
    [COLUMN_OPTIONS_HASH] = {"options_hash", "optionshash", .quantity = CSV_TEXT},
    [COLUMN_TOOLKIT] = {"code_toolkit", "codetoolkit", .quantity = CSV_COUNT},
    [COLUMN_ARCHITECTURE] = {"code_architecture", "codearchitecture", .quantity = CSV_COUNT},
    [COLUMN_RECORDS] = {"trace_records", "tracerecords", .quantity = CSV_TEXT},
    [COLUMN_END] = {.stems = "end endtime stop", .quantity = CSV_TIME, .is_guess = true},
    [COLUMN_TIMESTAMP] = {.stems = "timestamp datetime ts", .quantity = CSV_TIME, .is_guess = true},
    [COLUMN_SIZE] = {.stems = "size worksize globalsize batchsize",
                     .quantity = CSV_BYTES,
                     .is_guess = true},
    [COLUMN_STATIC_SHARED] = {.stems = "staticsmem", .quantity = CSV_BYTES},
    [COLUMN_DYNAMIC_SHARED] = {.stems = "dynamicsmem", .quantity = CSV_BYTES},
};

/* How strongly the title of a column that is not otherwise known suggests a duration. */
static int likelihood(const char *text)
{
    static const char *const hints[] = {"time", "timing", "duration", "elapsed", "latency", "took"};
    struct csv_title title = csv_title_parse(text);
    struct csv_number number;
    bool has_hint = false;

    if (csv_number_parse(text, &number) || strchr(title.stem, '%'))
        return 0;
    for (size_t i = 0; i < COUNT_OF(hints); i++)
        has_hint |= strstr(title.stem, hints[i]) != NULL;
    if (!title.unit)
        return has_hint;
    return title.unit->quantity == CSV_TIME && (has_hint || !title.per_unit) ? 2 : 0;
}

static bool guess_duration(struct csv_header *header, const struct csv_row *row)
{
    int best = CSV_ABSENT, best_likelihood = 0, rival = CSV_ABSENT;

    for (int cell = 0; cell < (int)row->count; cell++) {
        int rating = csv_header_uses_cell(header, cell) ? 0 : likelihood(row->cells[cell].text);

        if (rating > best_likelihood) {
            best = cell;
            best_likelihood = rating;
            rival = CSV_ABSENT;
        } else if (rating && rating == best_likelihood) {
            rival = cell;
        }
    }
    if (best == CSV_ABSENT)
        return false;
    csv_header_assign(header, COLUMN_DURATION, row, best);
    if (rival != CSV_ABSENT)
        snprintf(header->problem, sizeof header->problem,
                 "both \"%.48s\" and \"%.48s\" could be the kernel's time: call that column "
                 "\"duration\", with its unit, as in duration_ms",
                 row->cells[best].text, row->cells[rival].text);
    return true;
}

static bool has_title(const struct csv_row *row, const char *stems)
{
    for (size_t cell = 0; cell < row->count; cell++)
        if (csv_word_rank(stems, csv_title_parse(row->cells[cell].text).stem) >= 0)
            return true;
    return false;
}

static int find_key(struct csv_header *header, const struct csv_row *row)
{
    bool has_duration = csv_header_has(header, COLUMN_DURATION);

    if (!has_duration && csv_header_has(header, COLUMN_START) && csv_header_has(header, COLUMN_END))
        return COLUMN_END;
    if (!has_duration && !guess_duration(header, row))
        return CSV_ABSENT;
    if (has_title(row, "calls instances numcalls") && has_title(row, "avg average"))
        snprintf(header->problem, sizeof header->problem,
                 "is a summary, and kwatch needs a row for each launch: use "
                 "`nvprof --print-gpu-trace --csv` or `nsys export --type sqlite`");
    if (has_title(row, "sm clockscurrentsm clockssm") && !has_duration)
        snprintf(header->problem, sizeof header->problem,
                 "holds GPU samples, not launches: give it with --telemetry");
    return COLUMN_DURATION;
}

const struct csv_schema csv_launch_schema = {
    columns,
    COLUMN_COUNT,
    find_key,
    "is not a trace or a profile, nor a CSV with a column of durations: to read it as one, start "
    "it with a row of titles such as kernel,duration_ms",
};
