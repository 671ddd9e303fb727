/* The one device that a workload runs on, through CUDA's driver API or OpenCL.
 * Any failure after opening it ends the program with a message and status 2. */
#ifndef KWATCH_KERNELS_DEVICE_H
#define KWATCH_KERNELS_DEVICE_H

#include <stdbool.h>
#include <stddef.h>

enum stream {
    MAIN_STREAM,
    SIDE_STREAM,
    STREAM_COUNT
};

enum module {
    MODULE_COMMON,
    MODULE_LOOKUP_BEFORE, /* CUDA only, like the next */
    MODULE_LOOKUP_AFTER,
};

struct launch {
    void *kernel;
    unsigned blocks;
    enum stream stream;
    /* The kernel's arguments: the buffers that are not NULL, then as many numbers as it takes. */
    void *buffers[2];
    unsigned numbers[3];
};

struct device {
    char name[256];
    unsigned units; /* multiprocessors, or cores */
    void *(*load)(enum module module, const char *kernel);
    void *(*allocate)(size_t bytes);
    void (*launch)(const struct launch *launch);
    void (*copy)(void *to, void *from, size_t bytes, enum stream stream);
    void (*wait)(enum stream stream);
    /* CUDA only. */
    void (*release)(void *buffer);
    void *(*allocate_pinned)(size_t bytes);
    void (*upload)(void *to, const void *from, size_t bytes, enum stream stream);
};

#define GPU_BLOCK_THREADS 256

/* Each opens the device with that index, and returns NULL or else why it could not. */
const char *cuda_open(struct device *device, unsigned index);
const char *opencl_open(struct device *device, unsigned index);

/* The drivers are loaded at run time, so that one program serves machines that lack either. A file
 * lists the functions that it needs, and keeps them in a struct `api` under their own names. */
#define API_MEMBER(function) __typeof__(function) *(function);
#define API_SYMBOL(function) #function
#define API_LOAD(function) &&(api.function = dlsym(library, API_SYMBOL(function)))

/* The same file defines the device's functions under these names. */
#define DEVICE_WITH_UNITS(count)              \
    ((struct device){.units = (count),        \
                     .load = load,            \
                     .allocate = allocate,    \
                     .launch = launch_kernel, \
                     .copy = copy,            \
                     .wait = wait_for})

#endif
