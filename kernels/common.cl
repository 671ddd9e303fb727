/* The kernels that exist in both APIs. This is OpenCL C; cuda.cu compiles it as CUDA too. */

#ifndef HELPER
#define HELPER static
#endif

/* A cheap hash whose bits all look random. */
HELPER uint scramble(uint x)
{
    x = (x ^ x >> 16) * 0x9e3779b1u;
    x = (x ^ x >> 15) * 0x85ebca6bu;
    return x ^ x >> 13;
}

/* Random words, of which only the bits in `keep` stay, and those in `set` are set. */
__kernel void fill(__global uint *out, uint words, uint keep, uint set)
{
    for (uint i = get_global_id(0); i < words; i += get_global_size(0))
        out[i] = (scramble(i) & keep) | set;
}

__kernel void empty(void)
{
}

/* Bound by arithmetic: its time in cycles is fixed. */
HELPER void iterate(__global uint *out, uint iterations)
{
    float x = get_global_id(0);
    for (uint i = 0; i < iterations; i++)
        x = x * 0.999f + 1.0f;
    out[get_global_id(0)] = (uint)x;
}

__kernel void compute(__global uint *out, uint iterations)
{
    iterate(out, iterations);
}

__kernel void compute_long(__global uint *out, uint iterations)
{
    iterate(out, iterations);
}

/* Bound by memory bandwidth. A group copies one chunk; past the last chunk, groups start over.
 * Four loads in flight let even a few groups saturate the memory. */
HELPER void copy_chunk(__global uint4 *out, __global const uint4 *in, uint chunk_vectors,
                       uint chunks)
{
    uint stride = get_local_size(0);
    uint first = get_group_id(0) % chunks * chunk_vectors;
    for (uint i = first + get_local_id(0); i < first + chunk_vectors; i += 4 * stride) {
        uint4 a = in[i], b = in[i + stride], c = in[i + 2 * stride], d = in[i + 3 * stride];
        out[i] = a;
        out[i + stride] = b;
        out[i + 2 * stride] = c;
        out[i + 3 * stride] = d;
    }
}

__kernel void stream_copy(__global uint4 *out, __global const uint4 *in, uint chunk_vectors,
                          uint chunks)
{
    copy_chunk(out, in, chunk_vectors, chunks);
}

__kernel void background_copy(__global uint4 *out, __global const uint4 *in, uint chunk_vectors,
                              uint chunks, uint passes)
{
    for (uint pass = 0; pass < passes; pass++)
        copy_chunk(out, in, chunk_vectors, chunks);
}

/* Bound by atomics: the fewer the bins, the more additions queue for one address. */
__kernel void histogram(__global uint *bins, uint bin_mask, uint samples_per_group)
{
    uint first = get_group_id(0) * samples_per_group;
    for (uint i = get_local_id(0); i < samples_per_group; i += get_local_size(0))
        atomic_add(&bins[scramble(first + i) & bin_mask], 1u);
}
