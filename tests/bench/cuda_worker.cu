/* CUDA launches, as a program built by nvcc's defaults makes them. A count is one of launches. */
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
        {"empty", back_to_back}, {"sync", with_sync},         {"threads", from_threads},
        {"long", long_kernels},  {"pairs", with_event_pairs}, {},
    };
    return take_turns(argc, argv, works);
}
