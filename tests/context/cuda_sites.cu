// Launches for a second in the ways that nvcc wraps in stubs, within an NVTX range.
#include <chrono>
#include <nvtx3/nvToolsExt.h>

__global__ void plain(float *data)
{
    data[threadIdx.x] += 1;
}

namespace solver
{
template <int factor> __global__ void scale(float *data)
{
    data[threadIdx.x] *= factor;
}

__attribute__((noinline)) void iterate(float *data)
{
    scale<2><<<1, 32>>>(data); // site: scale
    cudaDeviceSynchronize();
}
} // namespace solver

int main()
{
    using clock = std::chrono::steady_clock;
    float *data;

    if (cudaMalloc(&data, 32 * sizeof *data) != cudaSuccess)
        return 1;
    for (auto end = clock::now() + std::chrono::seconds(1); clock::now() < end;) {
        plain<<<1, 32>>>(data); // site: plain
        nvtxRangePushA("solve");
        solver::iterate(data);
        nvtxRangePop();
    }
    return cudaDeviceSynchronize() != cudaSuccess;
}
