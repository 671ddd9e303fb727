/* The floor for the CUPTI timer: kernel records are switched on, and thrown away unread.
 * The driver loads this through CUDA_INJECTION64_PATH. */
#include <cupti.h>
#include <err.h>
#include <stdlib.h>

#define BUFFER_BYTES (1 << 20)

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *size, size_t *max_records)
{
    *buffer = malloc(BUFFER_BYTES);
    *size = BUFFER_BYTES;
    *max_records = 0;
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used)
{
    (void)context, (void)stream, (void)size, (void)used;
    free(buffer);
}

int InitializeInjection(void)
{
    if (cuptiActivityRegisterCallbacks(give_buffer, take_buffer) != CUPTI_SUCCESS ||
        cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) != CUPTI_SUCCESS)
        errx(2, "CUPTI did not start");
    return 1;
}
