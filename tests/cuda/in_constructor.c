/* A library that launches, instantiates and ends its context while it is opened, under the loader's
 * lock. */
#include <cuda.h>
#include <unistd.h>

__attribute__((constructor)) static void work(void)
{
    unsigned long long ns = 0;
    unsigned count, *counter = &count;
    CUcontext context;
    CUmodule module;
    CUfunction function;
    CUstream stream;
    CUgraph graph;

    cuDevicePrimaryCtxRetain(&context, 0);
    cuCtxSetCurrent(context);
    cuModuleLoadData(&module, "code");
    cuModuleGetFunction(&function, module, "early");
    cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&ns, &counter}, NULL);
    cuStreamCreate(&stream, 0);
    cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    cuStreamEndCapture(stream, &graph);
    if (cuGraphInstantiate(&(CUgraphExec){0}, graph, 0))
        _exit(3);
    usleep(1000);
    cuDevicePrimaryCtxRelease(0);
}
