/* Each rank computes on its OpenCL device and then waits for the others in MPI_Allreduce.
 *
 *     mpi_app [SLOW_RANK]
 *
 * The slow rank passes its kernel eight times the work, through an argument that no trace shows. */
#include "tests/context/queue.h"

#include <mpi.h>
#include <stdlib.h>

enum {
    ROUNDS = 160,
    STEPS = 50000,
    SLOWDOWN = 8
};

static cl_kernel make_kernel(cl_int steps)
{
    const char *source = "kernel void relax(global float *x, int steps) {"
                         "    float value = *x;"
                         "    for (int i = 0; i < steps; i++) value = value * 0.5f + 1;"
                         "    *x = value;"
                         "}";
    cl_context context;
    cl_int status;

    queue_open("unused");
    queue_check(clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL));

    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    queue_check(status);
    queue_check(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));

    cl_kernel kernel = clCreateKernel(program, "relax", &status);
    queue_check(status);

    cl_mem x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof(float), &(float){1}, &status);
    queue_check(status);
    queue_check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &x));
    queue_check(clSetKernelArg(kernel, 1, sizeof steps, &steps));
    return kernel;
}

int main(int argc, char **argv)
{
    int rank, sum;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    int slow = argc > 1 && strtol(argv[1], NULL, 10) == rank;
    cl_kernel kernel = make_kernel(slow ? SLOWDOWN * STEPS : STEPS);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        LAUNCH(kernel);
    }
    MPI_Finalize();
    return 0;
}
