#include "analyzer/input/csv/columns.h"

#include "analyzer/input/csv/guesses.h"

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
    [COLUMN_START] = {"start_ns", "start starttime starttimestamp begin", .quantity = CSV_TIME},
    [COLUMN_DURATION] = {"duration_ns",
                         "duration dur kernelduration gpuduration kerneltime gputime devicetime",
                         .quantity = CSV_TIME, .is_length = true},
    [COLUMN_KERNEL] =
        {"kernel",
         "kernel kernelname name function op operation label layer stage phase benchmark "
         "method algorithm variant implementation",
         .quantity = CSV_TEXT, .is_name = true},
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
    [COLUMN_RANGE] = {"range", "range", .quantity = CSV_TEXT, .is_name = true},
    [COLUMN_TIMER] = {"timer", "timer", .quantity = CSV_TEXT},
    [COLUMN_LANE_FLAGS] = {"lane_flags", "laneflags", .quantity = CSV_COUNT},
    [COLUMN_LOCAL_BYTES] = {"local_bytes", "localbytes", .quantity = CSV_BYTES},
    [COLUMN_BLOCKS_PER_SM] = {"blocks_per_sm", "blockspersm", .quantity = CSV_COUNT},
    [COLUMN_CODE_HASH] = {"code_hash", "codehash", .quantity = CSV_TEXT},
    [COLUMN_OPTIONS_HASH] = {"options_hash", "optionshash", .quantity = CSV_TEXT},
    [COLUMN_TOOLKIT] = {"code_toolkit", "codetoolkit", .quantity = CSV_COUNT},
    [COLUMN_ARCHITECTURE] = {"code_architecture", "codearchitecture", .quantity = CSV_COUNT},
    [COLUMN_CODE_FLAGS] = {"code_flags", "codeflags", .quantity = CSV_COUNT},
    [COLUMN_PTX_TARGET] = {"ptx_target", "ptxtarget", .quantity = CSV_COUNT},
    [COLUMN_RECORDS] = {"trace_records", "tracerecords", .quantity = CSV_TEXT},
    [COLUMN_END] = {.stems = "end endtime endtimestamp stop",
                    .quantity = CSV_TIME,
                    .is_guess = true},
    [COLUMN_TIMESTAMP] = {.stems = "timestamp datetime ts unixtime",
                          .quantity = CSV_TIME,
                          .is_guess = true},
    [COLUMN_GRID] = {.stems = "grid gridsize griddim gridxyz blocks numblocks",
                     .quantity = CSV_TEXT,
                     .is_guess = true},
    [COLUMN_BLOCK] =
        {.stems =
             "block blocksize blockdim blockxyz threadsperblock threads localsize workgroupsize",
         .quantity = CSV_TEXT,
         .is_guess = true},
    [COLUMN_SIZE] = {.stems = "size worksize globalsize batchsize",
                     .quantity = CSV_BYTES,
                     .is_guess = true},
    [COLUMN_UNIT] = {.stems = "timeunit unit units", .quantity = CSV_TEXT, .is_guess = true},
    /* Only guesses.c or a dialect finds the rest. */
    [COLUMN_SIZE_2] = {.stems = "", .quantity = CSV_BYTES},
    [COLUMN_SIZE_3] = {.stems = "", .quantity = CSV_BYTES},
    [COLUMN_METRIC] = {.stems = "", .quantity = CSV_TEXT},
    [COLUMN_MIGRATED] = {.stems = "", .quantity = CSV_BYTES},
    [COLUMN_STATIC_SHARED] = {.stems = "", .quantity = CSV_BYTES},
    [COLUMN_DYNAMIC_SHARED] = {.stems = "", .quantity = CSV_BYTES},
};

const struct csv_schema csv_launch_schema = {
    columns,
    COLUMN_COUNT,
    csv_launch_dialects,
    guesses_find_key,
    guesses_settle,
    "is not a trace or a profile, and has neither a column of durations nor lines such as "
    "\"step 3: 1.5 ms\": if a column says how long each launch took, give it a title such as "
    "duration_ms",
    "has no unit: if it is a time, give --unit with ns, us, ms or s",
};
