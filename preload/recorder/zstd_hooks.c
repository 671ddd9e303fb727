/* zstd calls these through weak references. Left undefined, our copy would call those of the app.
 */
#include <stdint.h>

/* 0 turns the tracing off. */
#define HOOK(name)                            \
    __attribute__((used)) uint64_t name(void) \
    {                                         \
        return 0;                             \
    }

HOOK(ZSTD_trace_compress_begin)
HOOK(ZSTD_trace_compress_end)
HOOK(ZSTD_trace_decompress_begin)
HOOK(ZSTD_trace_decompress_end)
