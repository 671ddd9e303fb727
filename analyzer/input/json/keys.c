#include "analyzer/input/json/keys.h"

#define FIELD(key, field) key, sizeof(key) - 1, field, PLACE_NUMBERS
#define WORD(key, field) key, sizeof(key) - 1, field, PLACE_IGNORED /* never an array */
#define PLACE(key, place) key, sizeof(key) - 1, JSON_NO_FIELD, place

static const struct json_key run_keys[] = {
    {PLACE("traceEvents", PLACE_EVENTS)},
    {PLACE("deviceProperties", PLACE_DEVICES)},
    {PLACE("distributedInfo", PLACE_JOB)},
    {FIELD("schemaVersion", FIELD_SCHEMA)},
    {FIELD("baseTimeNanoseconds", FIELD_BASE_TIME)},
    {FIELD("host_name", FIELD_HOST)},
    {FIELD("cuda_runtime_version", FIELD_CUDA_RUNTIME)},
    {FIELD("cuda_driver_version", FIELD_CUDA_DRIVER)},
    {0},
};

static const struct json_key job_keys[] = {
    {FIELD("rank", FIELD_RANK)},
    {FIELD("world_size", FIELD_RANKS)},
    {0},
};

static const struct json_key device_keys[] = {
    {FIELD("id", FIELD_DEVICE)},
    {FIELD("name", FIELD_NAME)},
    {FIELD("totalGlobalMem", FIELD_MEMORY)},
    {FIELD("computeMajor", FIELD_MAJOR)},
    {FIELD("computeMinor", FIELD_MINOR)},
    {FIELD("warpSize", FIELD_WARP_SIZE)},
    {FIELD("numSms", FIELD_SM_COUNT)},
    {FIELD("maxThreadsPerMultiprocessor", FIELD_THREADS_PER_SM)},
    {FIELD("regsPerMultiprocessor", FIELD_REGISTERS_PER_SM)},
    {FIELD("sharedMemPerMultiprocessor", FIELD_SHARED_PER_SM)},
    {0},
};

static const struct json_key event_keys[] = {
    {FIELD("ph", FIELD_PHASE)},
    {WORD("cat", FIELD_CATEGORY)},
    {FIELD("name", FIELD_NAME)},
    {FIELD("pid", FIELD_PID)},
    {FIELD("tid", FIELD_TID)},
    {FIELD("ts", FIELD_TIME)},
    {FIELD("dur", FIELD_DURATION)},
    {PLACE("args", PLACE_ARGUMENTS)},
    {FIELD("startH2dMs", FIELD_INPUT_START)},
    {FIELD("h2dMs", FIELD_INPUT_DURATION)},
    {FIELD("startComputeMs", FIELD_COMPUTE_START)},
    {FIELD("computeMs", FIELD_COMPUTE_DURATION)},
    {FIELD("startD2hMs", FIELD_OUTPUT_START)},
    {FIELD("d2hMs", FIELD_OUTPUT_DURATION)},
    /* Before TensorRT 8. */
    {FIELD("startInMs", FIELD_INPUT_START)},
    {FIELD("inMs", FIELD_INPUT_DURATION)},
    {FIELD("startOutMs", FIELD_OUTPUT_START)},
    {FIELD("outMs", FIELD_OUTPUT_DURATION)},
    {0},
};

static const struct json_key argument_keys[] = {
    {FIELD("correlation", FIELD_CORRELATION)},
    {FIELD("device", FIELD_DEVICE)},
    {FIELD("stream", FIELD_STREAM)},
    {FIELD("registers per thread", FIELD_REGISTERS)},
    {FIELD("shared memory", FIELD_SHARED)},
    {FIELD("grid", FIELD_GRID)},
    {FIELD("block", FIELD_BLOCK)},
    {FIELD("bytes", FIELD_BYTES)},
    {FIELD("grid_x", FIELD_GRID_X)},
    {FIELD("grid_y", FIELD_GRID_Y)},
    {FIELD("grid_z", FIELD_GRID_Z)},
    {FIELD("block_x", FIELD_BLOCK_X)},
    {FIELD("block_y", FIELD_BLOCK_Y)},
    {FIELD("block_z", FIELD_BLOCK_Z)},
    {FIELD("output_size", FIELD_OUTPUT_SIZE)},
    {0},
};

/* NULL for the places that are arrays. */
static const struct json_key *const keys[PLACE_COUNT] = {
    [PLACE_RUN] = run_keys,
    [PLACE_JOB] = job_keys,
    [PLACE_DEVICE] = device_keys,
    [PLACE_EVENT] = event_keys,
    [PLACE_ARGUMENTS] = argument_keys,
};

void json_keys_init(struct json_keys *table)
{
    for (int place = 0; place < PLACE_COUNT; place++) {
        for (const struct json_key *key = keys[place]; key && key->text; key++) {
            struct json_key_slot ends = json_key_ends(key->text, key->length);
            size_t slot = json_key_hash(ends);

            while (table->slots[place][slot].key)
                slot = (slot + 1) % JSON_KEY_SLOTS;
            ends.key = key;
            table->slots[place][slot] = ends;
        }
    }
}

bool json_place_is_object(enum json_place place)
{
    return keys[place];
}
