/* Built twice, to be loaded at one address: the same code but for the size of its stack frame. */
#include "tests/context/queue.h"

#ifndef FRAME_BYTES
#define FRAME_BYTES 256
#endif

void plugin_launch(cl_kernel kernel)
{
    char frame[FRAME_BYTES];

    __asm__ volatile("" : : "r"(frame));
    LAUNCH(kernel); /* site: plugin */
    __asm__ volatile("" : : "r"(frame));
}
