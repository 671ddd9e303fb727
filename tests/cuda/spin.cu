/* A kernel with the parameters of those in driver_app.c, to be built in several ways. */
extern "C" __global__ void spin(unsigned long long ns, unsigned *counter)
{
    atomicAdd(counter, ns + 1);
}
