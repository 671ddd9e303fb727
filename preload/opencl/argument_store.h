/* The arguments that have been set on one kernel object, kept until a launch is sampled. */
#ifndef KWATCH_OPENCL_ARGUMENT_STORE_H
#define KWATCH_OPENCL_ARGUMENT_STORE_H

#include "preload/arguments/arguments.h"

/* A kernel object's claim to a store, all zeros at first. There are only so many stores, so a later
 * object may take it over, and the arguments are then unknown until they are set again. */
struct argument_claim {
    _Atomic(struct argument_store *) store;
};

/* For a new memory object, or NULL, which it returns. In a program that is not
 * position-independent, as Python often is not, its handle would otherwise look like a number.
 * Keeps errno. */
void *argument_store_note_memory(void *handle);

/* As clSetKernelArg, once that has succeeded. */
void argument_store_set(struct argument_claim *claim, uint32_t index, size_t size,
                        const void *value);

/* `count` is how many arguments the kernel takes. */
void argument_store_sample(const struct argument_claim *claim, uint32_t count,
                           const struct call *call, const uint32_t grid[3]);

#endif
