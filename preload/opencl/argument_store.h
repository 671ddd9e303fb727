/* The arguments that have been set on one kernel object, kept until a launch is sampled. */
#ifndef KWATCH_OPENCL_ARGUMENT_STORE_H
#define KWATCH_OPENCL_ARGUMENT_STORE_H

#include "preload/arguments/arguments.h"

/* The least that a device must allow a kernel. */
#define STORE_BYTES 1024

/* All zeros at first. It needs no lock: OpenCL forbids setting a kernel's arguments while another
 * thread uses it. A program that does so anyway spoils only a sample. */
struct argument_store {
    struct {
        uint16_t offset, size, room;
    } places[TRACE_MAX_ARGUMENTS];
    uint64_t unknown; /* a mask of those that found no room */
    size_t used;
    unsigned char bytes[STORE_BYTES];
};

/* For a new memory object, or NULL, which it returns. In a program that is not
 * position-independent, as Python often is not, its handle would otherwise look like a number.
 * Keeps errno. */
void *argument_store_note_memory(void *handle);

/* As clSetKernelArg, once that has succeeded. */
void argument_store_set(struct argument_store *store, uint32_t index, size_t size,
                        const void *value);

/* `count` is how many arguments the kernel takes. */
void argument_store_sample(const struct argument_store *store, uint32_t count,
                           const struct call *call, const uint32_t grid[3]);

#endif
