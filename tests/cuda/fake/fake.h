/* A fake CUDA driver and a fake CUPTI, for testing hooks without a GPU. They keep a timeline for
 * each stream and compute nothing; they say nothing about how a real device behaves. */
#ifndef KWATCH_TESTS_CUDA_FAKE_H
#define KWATCH_TESTS_CUDA_FAKE_H

#include <stdbool.h>
#include <stdint.h>

/* A kernel, a copy or a fill on the timeline. */
struct fake_work {
    const char *kernel; /* NULL for a copy or a fill */
    bool is_child;      /* launched by a kernel */
    int copy_kind;      /* CUPTI's; 0 for a fill */
    uint64_t bytes;
    unsigned grid[3], block[3];
    unsigned device, stream, correlation;
    uint64_t start_ns, end_ns;
};

/* How the fake CUPTI attaches to the fake driver. */
extern struct fake_tool {
    void (*on_call)(const char *symbol);
    void (*on_work)(const struct fake_work *work);
    void (*on_return)(void);
} fake_tool;

extern _Atomic unsigned fake_captures_begun;

uint64_t fake_now_ns(void);

#endif
