/* The CUDA kernels: those of common.cl, and one that needs tensor cores. */
#include <mma.h>

typedef unsigned int uint;
#define HELPER static __device__
#define __kernel extern "C" __global__
#define __global
#define get_local_id(dimension) threadIdx.x
#define get_local_size(dimension) blockDim.x
#define get_group_id(dimension) blockIdx.x
#define get_global_id(dimension) (blockIdx.x * blockDim.x + threadIdx.x)
#define get_global_size(dimension) (gridDim.x * blockDim.x)
#define atomic_add atomicAdd

#include "kernels/common.cl"

#if __CUDA_ARCH__ >= 700
using namespace nvcuda::wmma;

enum {
    THREADS = 256,
    TILE = 16,
    WARP_TILES = 4, /* each way */
    A_ROWS = 4 * WARP_TILES * TILE,
    ROWS = A_ROWS + 2 * WARP_TILES * TILE,
    DEPTH = 3 * TILE,
    ROW_HALVES = DEPTH + 8, /* the padding keeps loads off each other's banks */
    PANEL_VECTORS = ROWS * ROW_HALVES * sizeof(half) / sizeof(uint4),
    FRESH_VECTORS = 4, /* a thread and step */
};

typedef fragment<accumulator, TILE, TILE, TILE, float> sum_tile;

static __device__ void multiply(sum_tile sums[WARP_TILES][WARP_TILES], const half *a, const half *b)
{
    fragment<matrix_a, TILE, TILE, TILE, half, row_major> left[WARP_TILES];
    fragment<matrix_b, TILE, TILE, TILE, half, col_major> right;
#pragma unroll
    for (int i = 0; i < WARP_TILES; i++)
        load_matrix_sync(left[i], a + i * TILE * ROW_HALVES, ROW_HALVES);
#pragma unroll
    for (int j = 0; j < WARP_TILES; j++) {
        load_matrix_sync(right, b + j * TILE * ROW_HALVES, ROW_HALVES);
#pragma unroll
        for (int i = 0; i < WARP_TILES; i++)
            mma_sync(sums[i][j], left[i], right, sums[i][j]);
    }
}

/* The inner loop of a half-precision matrix product. Each step replaces part of the operands from
 * memory: enough to draw the memory's power too, and too little to wait for it. Its time in cycles
 * does not depend on the values, but its power does. */
__kernel void __launch_bounds__(THREADS)
    matrix_product(float *out, const uint4 *in, uint vectors_per_block, uint steps)
{
    __shared__ __align__(32) uint4 panel[PANEL_VECTORS];
    const uint warp = threadIdx.x / warpSize;
    const half *a = (const half *)panel + warp / 2 * WARP_TILES * TILE * ROW_HALVES;
    const half *b = (const half *)panel + (A_ROWS + warp % 2 * WARP_TILES * TILE) * ROW_HALVES;
    in += blockIdx.x * vectors_per_block;
    for (uint i = threadIdx.x; i < PANEL_VECTORS; i += THREADS)
        panel[i] = in[i];

    sum_tile sums[WARP_TILES][WARP_TILES];
#pragma unroll
    for (int i = 0; i < WARP_TILES * WARP_TILES; i++)
        fill_fragment(sums[i / WARP_TILES][i % WARP_TILES], 0.0f);

    for (uint step = 0, next = threadIdx.x; step < steps; step++) {
        uint4 fresh[FRESH_VECTORS];
#pragma unroll
        for (int i = 0; i < FRESH_VECTORS; i++, next += THREADS)
            fresh[i] = in[next & (vectors_per_block - 1)];
        __syncthreads();
#pragma unroll
        for (int k = 0; k < DEPTH; k += TILE)
            multiply(sums, a + k, b + k);
        __syncthreads();
#pragma unroll
        for (int i = 0; i < FRESH_VECTORS; i++)
            panel[i * THREADS + threadIdx.x] = fresh[i];
    }

    out += (blockIdx.x * THREADS / warpSize + warp) * WARP_TILES * WARP_TILES * TILE * TILE;
#pragma unroll
    for (int i = 0; i < WARP_TILES * WARP_TILES; i++)
        store_matrix_sync(out + i * TILE * TILE, sums[i / WARP_TILES][i % WARP_TILES], TILE,
                          mem_row_major);
}
#endif
