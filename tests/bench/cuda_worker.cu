/* CUDA launches, as a program built by nvcc's defaults makes them. A count is one of launches,
 * or of the solver's steps. */
#include "tests/bench/turns.h"

#include <err.h>
#include <pthread.h>
#include <thread>

enum {
    THREADS = 8,
    EVENT_PAIRS = 1024,
    LONG_KERNEL_NS = 100000,
};

static cudaStream_t streams[THREADS];
static cudaEvent_t events[EVENT_PAIRS][2];
static long long long_kernel_cycles;

__global__ void empty()
{
}

__global__ void spin(long long cycles)
{
    for (long long start = clock64(); clock64() - start < cycles;)
        continue;
}

static void check(cudaError_t error)
{
    if (error != cudaSuccess)
        errx(2, "%s", cudaGetErrorString(error));
}

static void finish(cudaStream_t stream)
{
    check(cudaGetLastError());
    check(cudaStreamSynchronize(stream));
}

static void launch_empty(cudaStream_t stream, long count)
{
    for (long i = 0; i < count; i++)
        empty<<<1, 1, 0, stream>>>();
    finish(stream);
}

static void back_to_back(long count)
{
    launch_empty(streams[0], count);
}

static void with_sync(long count)
{
    for (long i = 0; i < count; i++)
        launch_empty(streams[0], 1);
}

/* The threads last, as an app's do. Each does its share between two meetings. */
static pthread_barrier_t barrier;
static long share;

static void launch_shares(cudaStream_t stream)
{
    for (;;) {
        pthread_barrier_wait(&barrier);
        launch_empty(stream, share);
        pthread_barrier_wait(&barrier);
    }
}

static void from_threads(long count)
{
    share = count / THREADS;
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
}

static void long_kernels(long count)
{
    for (long i = 0; i < count; i++)
        spin<<<1, 1, 0, streams[0]>>>(long_kernel_cycles);
    finish(streams[0]);
}

/* Diffusion with a reaction on a periodic grid, whose host reads each step's residual. */
enum {
    SIDE = 2048,
    CELLS = SIDE * SIDE,
};

__global__ void diffuse(const float *field, float *flux)
{
    unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
    flux[at] = field[(at + 1) % CELLS] + field[(at - 1) % CELLS] + field[(at + SIDE) % CELLS] +
               field[(at - SIDE) % CELLS] - 4 * field[at];
}

__global__ void react(float *field, const float *flux, float *residual)
{
    unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
    float value = field[at] + 0.1F * flux[at];

    for (int i = 0; i < 8; i++)
        value += 0.01F * (1 - value) / (1.5F + value * value);
    if (threadIdx.x == 0 && blockIdx.x % 64 == 0)
        atomicAdd(residual, fabsf(value - field[at]));
    field[at] = value;
}

static void solve(long steps)
{
    static float *field, *residual;

    if (!field) {
        check(cudaMalloc(&field, (2 * CELLS + 1) * sizeof *field));
        check(cudaMallocHost(&residual, sizeof *residual));
        check(cudaMemsetAsync(field, 0, CELLS * sizeof *field, streams[0]));
    }
    float *flux = field + CELLS, *sum = flux + CELLS;
    for (long step = 0; step < steps; step++) {
        cudaMemsetAsync(sum, 0, sizeof *sum, streams[0]);
        for (int stage = 0; stage < 8; stage++) {
            diffuse<<<CELLS / 256, 256, 0, streams[0]>>>(field, flux);
            react<<<CELLS / 256, 256, 0, streams[0]>>>(field, flux, sum);
        }
        cudaMemcpyAsync(residual, sum, sizeof *sum, cudaMemcpyDeviceToHost, streams[0]);
        finish(streams[0]);
    }
}

/* The floor for the event timer: the events are recorded, and nobody reads them. */
static void with_event_pairs(long count)
{
    for (long i = 0; i < count; i++) {
        cudaEventRecord(events[i % EVENT_PAIRS][0], streams[0]);
        empty<<<1, 1, 0, streams[0]>>>();
        cudaEventRecord(events[i % EVENT_PAIRS][1], streams[0]);
    }
    finish(streams[0]);
}

int main(int argc, char **argv)
{
    int kilohertz;
    check(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, 0));
    long_kernel_cycles = (long long)kilohertz * LONG_KERNEL_NS / 1000000;
    for (auto &pair : events)
        for (auto &event : pair)
            check(cudaEventCreate(&event));
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (auto &stream : streams) {
        check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        std::thread(launch_shares, stream).detach();
    }
    back_to_back(1000);

    static const work works[] = {
        {"empty", back_to_back},
        {"sync", with_sync},
        {"threads", from_threads},
        {"long", long_kernels},
        {"pairs", with_event_pairs},
        {"solver", solve},
        {},
    };
    return take_turns(argc, argv, works);
}
