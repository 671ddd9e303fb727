/* Memory that is reused from frame to frame, and grows to fit. */
#ifndef KWATCH_TRACE_BUFFER_H
#define KWATCH_TRACE_BUFFER_H

#include <stddef.h>

/* All zeros is an empty buffer; free(buffer.data) ends it. */
struct trace_buffer {
    void *data;
    size_t capacity;
};

/* Returns the data, kept and with room for `size` bytes in all. NULL when memory runs out. */
void *trace_buffer_fit(struct trace_buffer *buffer, size_t size);

#endif
