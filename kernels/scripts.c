/* Work is sized by the device's number of units and never by its speed. So two devices of one
 * model do the same work in each launch, and a slower one only gets through fewer rounds. */
#include "kernels/scripts.h"
#include "kernels/neighbours.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The times are those of an H200. */
enum {
    UNIT_BYTES = 1 << 20, /* of a buffer, for each unit: more than a unit's share of any L2 */
    VECTOR_BYTES = 16,
    TABLE_MASK = UNIT_BYTES / 4 - 1, /* picks a word of a buffer's first UNIT_BYTES */
    FILLING_BLOCKS = 8,              /* a unit: as many as can be resident */
    SHARING_BLOCKS = 2,              /* a unit: leaves room for another kernel */
    ITERATIONS_PER_MS = 100000,
    SHORT_ITERATIONS = 50000,
    HISTOGRAM_SAMPLES = 4096, /* a block */
    COLLIDING_MASK = 15,
    LOOKUP_STEPS = 500,   /* 75 us for each wave of resident blocks */
    PRODUCT_STEPS = 1500, /* 1.4 ms */
};

#define HOST_STALL_SECONDS 0.02

struct device device;
double first_launch_seconds;

static struct launch compute, compute_long, stream_copy, background_copy, histogram, empty;

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

static struct launch plan(const char *kernel, unsigned blocks_per_unit, void *out, void *in)
{
    return (struct launch){
        .kernel = device.load(MODULE_COMMON, kernel),
        .blocks = blocks_per_unit * device.units,
        .buffers = {out, in},
    };
}

static void run_alone(const struct launch *launch)
{
    if (first_launch_seconds == 0)
        first_launch_seconds = seconds_now();
    device.launch(launch);
    device.wait(launch->stream);
}

static size_t buffer_bytes(void)
{
    return (size_t)device.units * UNIT_BYTES;
}

static void *new_buffer(void)
{
    return device.allocate(buffer_bytes());
}

static void *filled_buffer(unsigned keep_bits, unsigned set_bits)
{
    struct launch fill = plan("fill", FILLING_BLOCKS, new_buffer(), NULL);
    fill.numbers[0] = buffer_bytes() / sizeof(unsigned);
    fill.numbers[1] = keep_bits;
    fill.numbers[2] = set_bits;
    run_alone(&fill);
    return fill.buffers[0];
}

static void *random_buffer(void)
{
    return filled_buffer(~0u, 0);
}

static struct launch plan_compute(const char *kernel, unsigned iterations)
{
    struct launch launch = plan(kernel, FILLING_BLOCKS, new_buffer(), NULL);
    launch.numbers[0] = iterations;
    return launch;
}

static struct launch plan_copy(const char *kernel, unsigned blocks_per_unit)
{
    struct launch launch = plan(kernel, blocks_per_unit, random_buffer(), random_buffer());
    launch.numbers[0] = UNIT_BYTES / VECTOR_BYTES / blocks_per_unit;
    launch.numbers[1] = launch.blocks;
    return launch;
}

/* steady, and the reproducers that disturb its loop. */

static void steady_prepare(void)
{
    compute = plan_compute("compute", SHORT_ITERATIONS);
    stream_copy = plan_copy("stream_copy", SHARING_BLOCKS);
    histogram = plan("histogram", FILLING_BLOCKS, filled_buffer(0, 0), NULL);
    histogram.numbers[0] = TABLE_MASK;
    histogram.numbers[1] = HISTOGRAM_SAMPLES;
}

static void steady_round(bool disturbed)
{
    (void)disturbed;
    device.launch(&compute);
    device.launch(&stream_copy);
    device.launch(&histogram);
    device.wait(MAIN_STREAM);
}

const struct script steady_script = {.prepare = steady_prepare, .round = steady_round};

static void atomics_round(bool disturbed)
{
    histogram.numbers[0] = disturbed ? COLLIDING_MASK : TABLE_MASK;
    steady_round(false);
}

const struct script atomics_script = {
    .prepare = steady_prepare,
    .round = atomics_round,
    .disturbance = "all atomic additions go to 16 bins",
    .from = 0.6,
    .until = 1,
};

static void neighbour_round(bool disturbed)
{
    if (disturbed)
        neighbours_release();
    steady_round(false);
}

const struct script neighbour_script = {
    .neighbours = 1,
    .prepare = steady_prepare,
    .round = neighbour_round,
    .disturbance = "a second process computes on the device",
    .from = 0.5,
    .until = 1,
};

static void host_round(bool disturbed)
{
    double end = seconds_now() + (disturbed ? HOST_STALL_SECONDS : 0);
    while (seconds_now() < end)
        continue;
    steady_round(false);
}

const struct script host_script = {
    .prepare = steady_prepare,
    .round = host_round,
    .disturbance = "the host computes for 20 ms before each round",
    .from = 0.5,
    .until = 1,
};

static void allocation_round(bool disturbed)
{
    void *lasting = compute.buffers[0];
    if (disturbed)
        compute.buffers[0] = new_buffer();
    steady_round(false);
    if (disturbed)
        device.release(compute.buffers[0]);
    compute.buffers[0] = lasting;
}

const struct script allocation_script = {
    .api = ONLY_CUDA,
    .prepare = steady_prepare,
    .round = allocation_round,
    .disturbance = "each round allocates a buffer and frees it",
    .from = 0.5,
    .until = 1,
};

/* sync: while the host waits for one kernel, it cannot launch the next. */

enum {
    BRIEF_ITERATIONS = 1000,
    BRIEF_KERNELS = 32, /* a round */
};

static void sync_prepare(void)
{
    steady_prepare();
    compute.numbers[0] = BRIEF_ITERATIONS;
}

static void sync_round(bool disturbed)
{
    device.launch(&histogram);
    for (int i = 0; i < BRIEF_KERNELS; i++) {
        device.launch(&compute);
        if (disturbed)
            device.wait(MAIN_STREAM);
    }
    device.launch(&stream_copy);
    device.wait(MAIN_STREAM);
}

const struct script sync_script = {
    .prepare = sync_prepare,
    .round = sync_round,
    .disturbance = "the host waits after each short kernel",
    .from = 0.5,
    .until = 1,
};

/* pageable: the driver has to copy such memory into pinned memory of its own first. */

static void *pinned_input, *pageable_input;

static size_t input_bytes(void)
{
    return buffer_bytes() / 4;
}

static void pageable_prepare(void)
{
    pinned_input = device.allocate_pinned(input_bytes());
    pageable_input = malloc(input_bytes());
    if (!pageable_input)
        errx(2, "out of memory");
    memset(pinned_input, 1, input_bytes());
    memset(pageable_input, 1, input_bytes());
    steady_prepare();
}

static void pageable_round(bool disturbed)
{
    device.upload(stream_copy.buffers[1], disturbed ? pageable_input : pinned_input, input_bytes(),
                  MAIN_STREAM);
    steady_round(false);
}

const struct script pageable_script = {
    .api = ONLY_CUDA,
    .prepare = pageable_prepare,
    .round = pageable_round,
    .disturbance = "each round's input is uploaded from pageable memory",
    .from = 0.5,
    .until = 1,
};

/* overlap */

static void overlap_prepare(void)
{
    compute = plan_compute("compute", SHORT_ITERATIONS);
    stream_copy = plan_copy("stream_copy", SHARING_BLOCKS);
    background_copy = plan_copy("background_copy", SHARING_BLOCKS);
    background_copy.stream = SIDE_STREAM;
    background_copy.numbers[2] = 3; /* passes, to outlast stream_copy */
}

static void overlap_round(bool disturbed)
{
    run_alone(&compute);
    if (disturbed)
        device.launch(&background_copy);
    run_alone(&stream_copy);
    device.wait(SIDE_STREAM);
}

const struct script overlap_script = {
    .prepare = overlap_prepare,
    .round = overlap_round,
    .disturbance = "background_copy runs on a second stream",
    .from = 0.35,
    .until = 0.7,
};

/* sudden: the device's time is sliced evenly among five processes. */

void hog_prepare(void)
{
    compute_long = plan_compute("compute_long", 20 * ITERATIONS_PER_MS);
}

void hog_round(void)
{
    run_alone(&compute_long);
}

static void sudden_prepare(void)
{
    compute = plan_compute("compute", 7 * ITERATIONS_PER_MS);
    hog_prepare();
}

static void sudden_round(bool disturbed)
{
    if (disturbed)
        neighbours_release();
    run_alone(&compute);
    run_alone(&compute_long);
}

const struct script sudden_script = {
    .neighbours = 4,
    .prepare = sudden_prepare,
    .round = sudden_round,
    .disturbance = "four other processes compute on the device",
    .from = 0.25,
    .spread = 0.15,
    .until = 1,
};

/* empty */

static void empty_prepare(void)
{
    empty = (struct launch){.kernel = device.load(MODULE_COMMON, "empty"), .blocks = 1};
}

static void empty_round(bool disturbed)
{
    (void)disturbed;
    run_alone(&empty);
}

const struct script empty_script = {.prepare = empty_prepare, .round = empty_round};

/* swings: a transfer takes the same time from every size, which matters less the larger it is. */

enum {
    SWING_BLOCKS = 16, /* a unit, at the smallest size */
    MEAN_ROUNDS_WITH_TRANSFERS = 8,
    MEAN_ROUNDS_WITHOUT = 12,
};

static void *transfer_from, *transfer_to;

static size_t transfer_bytes(void)
{
    return buffer_bytes() * 3 / 2;
}

static void swings_prepare(void)
{
    stream_copy = plan_copy("stream_copy", SWING_BLOCKS);
    transfer_from = device.allocate(transfer_bytes());
    transfer_to = device.allocate(transfer_bytes());
    device.copy(transfer_to, transfer_from, transfer_bytes(), SIDE_STREAM); /* maps their pages */
    device.wait(SIDE_STREAM);
}

static void swings_round(bool disturbed)
{
    static const unsigned sizes[] = {1, 4, 32};
    static unsigned short seed[3] = {1}; /* the same pattern on every machine */
    static bool transferring;
    if (nrand48(seed) % (transferring ? MEAN_ROUNDS_WITH_TRANSFERS : MEAN_ROUNDS_WITHOUT) == 0)
        transferring = !transferring;
    for (size_t i = 0; i < sizeof sizes / sizeof sizes[0]; i++) {
        if (disturbed && transferring)
            device.copy(transfer_to, transfer_from, transfer_bytes(), SIDE_STREAM);
        stream_copy.blocks = sizes[i] * SWING_BLOCKS * device.units;
        run_alone(&stream_copy);
        device.wait(SIDE_STREAM);
    }
}

const struct script swings_script = {
    .api = PREFER_OPENCL,
    .prepare = swings_prepare,
    .round = swings_round,
    .disturbance = "transfers on a second queue come and go",
    .until = 1,
};

/* registers */

static void registers_round(bool disturbed)
{
    static struct launch lookup;
    if (!lookup.kernel)
        lookup = (struct launch){
            .kernel = device.load(disturbed ? MODULE_LOOKUP_AFTER : MODULE_LOOKUP_BEFORE, "lookup"),
            .blocks = 2 * FILLING_BLOCKS * device.units,
            .buffers = {new_buffer(), random_buffer()},
            .numbers = {TABLE_MASK, LOOKUP_STEPS},
        };
    run_alone(&lookup);
}

const struct script registers_script = {
    .api = ONLY_CUDA,
    .round = registers_round,
    .disturbance = "the build with twice the registers runs",
    .until = 1,
};

/* power: zeros flip no bits, so the same instructions draw far less power. */

static struct launch product;
static void *zeros, *random_halves;

static void power_prepare(void)
{
    zeros = filled_buffer(0, 0);
    random_halves = filled_buffer(0x87ff87ff, 0x38003800); /* either sign, from 0.5 to 2 */
    product = plan("matrix_product", 1, new_buffer(), NULL);
    product.numbers[0] = UNIT_BYTES / VECTOR_BYTES;
    product.numbers[1] = PRODUCT_STEPS;
}

static void power_round(bool disturbed)
{
    product.buffers[1] = disturbed ? random_halves : zeros;
    run_alone(&product);
}

const struct script power_script = {
    .api = ONLY_CUDA,
    .prepare = power_prepare,
    .round = power_round,
    .disturbance = "the matrices hold random values instead of zeros",
    .from = 0.4,
    .until = 1,
};
