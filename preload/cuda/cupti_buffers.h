/* The memory that CUPTI writes its records in. */
#ifndef KWATCH_CUDA_CUPTI_BUFFERS_H
#define KWATCH_CUDA_CUPTI_BUFFERS_H

#include "preload/cuda/cupti_record.h"

struct CUctx_st;

/* CUPTI's two callbacks. */
void cupti_buffer_lend(uint8_t **data, size_t *size, size_t *record_limit);
void cupti_buffer_take_back(struct CUctx_st *context, uint32_t stream, uint8_t *data, size_t size,
                            size_t used);

/* From now on, what CUPTI holds or returns is dropped unread. */
void cupti_buffers_distrust(void);

/* The rest is for the writer. */

typedef void cupti_taker(const struct cupti_record *record);

/* Shows each new record once. CUPTI holds a buffer back until its last kernel has ended, which may
 * be never, so the finished records are also read out of held buffers that were lent before the
 * given time. A flush must have closed those. */
void cupti_buffers_read(int64_t held_before_ns, cupti_taker *take);

/* When the oldest buffer that has not been read to its end was lent; INT64_MAX if there is none. */
int64_t cupti_buffers_oldest_ns(void);

#endif
