/* What the app's function handles stand for. */
#ifndef KWATCH_CUDA_FUNCTION_H
#define KWATCH_CUDA_FUNCTION_H

#include "preload/cuda/context.h"
#include "preload/recorder/kernel.h"

#define UNNAMED_KERNEL "(unnamed)"

/* The sizes of a kernel launch. No padding. */
struct geometry {
    uint32_t grid[3], block[3];
    uint32_t dynamic_shared_bytes;
    uint32_t blocks_per_sm; /* filled in by function_identify() */
};

/* The kernel behind a CUfunction or a CUkernel, in a context. A new one has its code loaded, as
 * its launch would. NULL if the handle is bad. */
struct kernel *function_identify(const struct context *context, CUfunction handle,
                                 struct geometry *geometry);

/* The same for a launch like an earlier one, without asking the driver; otherwise NULL. */
struct kernel *function_recall(const struct context *context, CUfunction handle,
                               struct geometry *geometry);

/* Call it when handles may have lost their meaning. */
void functions_forget(void);

/* The shape of a launch, all but its name. */
struct trace_shape function_shape(const struct kernel *kernel, const struct geometry *geometry);

#endif
