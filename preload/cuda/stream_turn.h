/* Has threads that share a stream take turns, so that no launch lands between another's events. */
#ifndef KWATCH_CUDA_STREAM_TURN_H
#define KWATCH_CUDA_STREAM_TURN_H

#include "preload/cuda/context.h"

/* Waits until no other thread is launching on the stream, but never for long, since that one may be
 * waiting for the device. `may_block` says that the caller's own call is likely to. */
void stream_turn_begin(const struct context *context, CUstream stream, bool may_block);

/* Whether the thread has had the stream to itself since its turn began. */
bool stream_turn_end(void);

#endif
