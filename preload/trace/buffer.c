#include "preload/trace/buffer.h"

#include <stdlib.h>

#define SPARE_BYTES 256

void *trace_buffer_fit(struct trace_buffer *buffer, size_t size)
{
    if (buffer->data && size <= buffer->capacity)
        return buffer->data;

    size_t capacity = size + size / 4 + SPARE_BYTES;
    void *data = realloc(buffer->data, capacity);
    if (data)
        *buffer = (struct trace_buffer){data, capacity};
    return data;
}
