// Launches kernels of many register counts, block sizes and amounts of shared memory, once each.
#include <cstdio>
#include <initializer_list>

// Keeps more values alive than there are registers, so that the compiler uses all that it may.
template <int REGISTERS> __global__ void __maxnreg__(REGISTERS) pressure(float *data, int rounds)
{
    if (!data)
        return;
    float values[REGISTERS];
#pragma unroll
    for (int i = 0; i < REGISTERS; i++)
        values[i] = data[i * blockDim.x + threadIdx.x];
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int i = 0; i < REGISTERS; i++)
            values[i] = values[i] * values[(i + 1) % REGISTERS] + 1;
    }
#pragma unroll
    for (int i = 0; i < REGISTERS; i++)
        data[i * blockDim.x + threadIdx.x] = values[i];
}

static int sweep(void (*kernel)(float *, int), int most_shared)
{
    cudaFuncAttributes attributes = {};
    int launches = 0;

    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most_shared);
    cudaFuncGetAttributes(&attributes, kernel);
    for (int threads : {1, 32, 33, 64, 96, 100, 128, 160, 192, 256, 320, 384, 512, 640, 768, 1024})
        for (int shared : {0, 1, 4096, 6272, 6273, 16384, 30000, 49152, 76000, most_shared})
            if (threads <= attributes.maxThreadsPerBlock && shared <= most_shared) {
                kernel<<<1, threads, shared>>>(nullptr, 0);
                launches++;
            }
    return launches;
}

int main()
{
    int most_shared = 0;
    int launches = 0;

    cudaDeviceGetAttribute(&most_shared, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0);
    for (auto kernel :
         {pressure<24>, pressure<32>, pressure<33>, pressure<41>, pressure<56>, pressure<64>,
          pressure<72>, pressure<96>, pressure<128>, pressure<168>, pressure<255>})
        launches += sweep(kernel, most_shared);

    cudaDeviceSynchronize();
    cudaError_t status = cudaGetLastError();
    if (status != cudaSuccess) {
        fprintf(stderr, "sweep: %s\n", cudaGetErrorString(status));
        return 1;
    }
    printf("%d\n", launches);
    return 0;
}
