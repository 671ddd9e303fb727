// A library with a static runtime of its own, which ends the context when it is closed.

extern "C" __global__ void plugged()
{
}

extern "C" int work()
{
    for (int i = 0; i < 100; i++)
        plugged<<<1, 1>>>();
    return cudaDeviceSynchronize();
}
