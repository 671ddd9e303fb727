/* The columns of a CSV of launches, for the reader and the writer. docs/inputs.md explains them. */
#ifndef KWATCH_INPUT_CSV_COLUMNS_H
#define KWATCH_INPUT_CSV_COLUMNS_H

#include "analyzer/input/csv/header.h"

enum csv_launch_column {
    /* Always written. */
    COLUMN_CALL,
    COLUMN_START,
    COLUMN_DURATION,
    COLUMN_KERNEL,
    COLUMN_GRID_X,
    COLUMN_GRID_Y,
    COLUMN_GRID_Z,
    COLUMN_BLOCK_X,
    COLUMN_BLOCK_Y,
    COLUMN_BLOCK_Z,
    COLUMN_STREAM,
    COLUMN_REGISTERS,
    COLUMN_SHARED_BYTES,
    /* Written when the recording has something to put there. */
    COLUMN_KIND,
    COLUMN_BYTES,
    COLUMN_DEVICE,
    COLUMN_THREAD,
    COLUMN_RANGE,
    COLUMN_TIMER,
    COLUMN_LANE_FLAGS,
    COLUMN_LOCAL_BYTES,
    COLUMN_BLOCKS_PER_SM,
    COLUMN_CODE_HASH,
    COLUMN_OPTIONS_HASH,
    COLUMN_TOOLKIT,
    COLUMN_ARCHITECTURE,
    COLUMN_CODE_FLAGS,
    COLUMN_PTX_TARGET,
    COLUMN_RECORDS,
    /* Only read. */
    COLUMN_END,
    COLUMN_TIMESTAMP,
    COLUMN_GRID, /* all axes in one cell */
    COLUMN_BLOCK,
    COLUMN_SIZE,
    COLUMN_SIZE_2,
    COLUMN_SIZE_3,
    COLUMN_UNIT,     /* of the row's duration */
    COLUMN_METRIC,   /* what the row measures, where not all are durations */
    COLUMN_MIGRATED, /* bytes of managed memory */
    COLUMN_STATIC_SHARED,
    COLUMN_DYNAMIC_SHARED,
    COLUMN_COUNT
};

#define COLUMNS_ALWAYS_WRITTEN COLUMN_KIND

/* What all rows are called in a file that names none. */
#define CSV_NAMELESS_KERNEL "kernel"

/* Of a dialect. */
enum csv_launch_habit {
    HABIT_CUPTI_ROWS = 1,     /* nvprof.h */
    HABIT_AMD_DISPATCHES = 2, /* amd.h; they are in no order, and a GPU's number can be a hash */
    HABIT_REPLAYS = 4,        /* each kernel was run apart from the program */
};

extern const struct csv_schema csv_launch_schema;
extern const struct csv_dialect csv_launch_dialects[];

/* A row's cells other than its times. Each is 0 where the file lacks its column. */
struct csv_attributes {
    struct trace_shape shape;
    struct trace_lane lane;
};

/* The columns that are a uint32_t of those, as X(column, member). */
#define CSV_PLAIN_COLUMNS(X)                        \
    X(COLUMN_GRID_X, shape.grid[0])                 \
    X(COLUMN_GRID_Y, shape.grid[1])                 \
    X(COLUMN_GRID_Z, shape.grid[2])                 \
    X(COLUMN_BLOCK_X, shape.block[0])               \
    X(COLUMN_BLOCK_Y, shape.block[1])               \
    X(COLUMN_BLOCK_Z, shape.block[2])               \
    X(COLUMN_REGISTERS, shape.code.registers)       \
    X(COLUMN_SHARED_BYTES, shape.shared_bytes)      \
    X(COLUMN_LANE_FLAGS, lane.flags)                \
    X(COLUMN_LOCAL_BYTES, shape.code.local_bytes)   \
    X(COLUMN_BLOCKS_PER_SM, shape.blocks_per_sm)    \
    X(COLUMN_TOOLKIT, shape.code.toolkit)           \
    X(COLUMN_ARCHITECTURE, shape.code.architecture) \
    X(COLUMN_CODE_FLAGS, shape.code.flags)          \
    X(COLUMN_PTX_TARGET, shape.code.ptx_target)

/* In front of a hash's hexadecimal digits, so that no program takes them for a number. */
#define CSV_HASH_PREFIX "x"

extern const char *const csv_kind_names[TRACE_KIND_COUNT];
extern const char *const csv_timer_names[TRACE_TIMER_COUNT];

#endif
