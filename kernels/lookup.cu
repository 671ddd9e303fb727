/* A kernel that is built twice, with different values of HOISTED.
 *
 * It follows a chain of table entries, which only more resident warps can speed up, and then
 * applies weights. HOISTED weights are loaded before the chain and wait in registers, as when a
 * compiler moves loads up. The loads are volatile so that the real compiler leaves them in place.
 * Both builds compute the same. */

enum {
    WEIGHTS = 96
};

extern "C" __global__ void lookup(unsigned *out, const volatile unsigned *table, unsigned mask,
                                  unsigned steps)
{
    const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned warp = thread / warpSize;
    const volatile unsigned *weights = table + warp * WEIGHTS % (mask - WEIGHTS);

    unsigned hoisted[HOISTED];
#pragma unroll
    for (int i = 0; i < HOISTED; i++)
        hoisted[i] = weights[i];

    unsigned value = 0;
#pragma unroll 1
    for (unsigned step = 0; step < steps; step++)
        value = table[(value + warp + step) & mask];

#pragma unroll
    for (int i = 0; i < HOISTED; i++)
        value = value * 31 ^ hoisted[i];
#pragma unroll 8
    for (int i = HOISTED; i < WEIGHTS; i++)
        value = value * 31 ^ weights[i];
    out[thread] = value;
}
