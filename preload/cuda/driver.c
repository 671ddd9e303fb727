/* The table of the driver's functions, and cuGetProcAddress, through which runtimes find them. */
#include "preload/cuda/driver.h"

#include <string.h>

/* clang-format off */
struct hook cuda_hooks[CUDA_FUNCTION_COUNT] = {
#define X(symbol, ...) {.name = #symbol, .replacement = (void *)(symbol)},
    CUDA_HOOKED(X)
#undef X
#define X(symbol) {.name = #symbol},
    CUDA_CALLED(X)
#undef X
};

/* How to ask cuGetProcAddress for each hooked function, in the order of cuda_hooks. */
static const struct request {
    const char *name;
    int version;
    bool per_thread;
} requests[] = {
#define X(symbol, name, version, per_thread) {#name, version, per_thread},
    CUDA_HOOKED(X)
#undef X
};
/* clang-format on */

const struct api cuda_api = {.prefix = "cu",
                             .library = "libcuda.so",
                             .hooks = cuda_hooks,
                             .hook_count = CUDA_FUNCTION_COUNT};

CUresult cuda_missing(void)
{
    return CUDA_ERROR_NOT_FOUND;
}

void cuda_resolve_all(void)
{
    for (size_t i = 0; i < CUDA_FUNCTION_COUNT; i++)
        cuda_hooks[i].real = cuda_real(i);
}

static void *address_of(const struct request *request)
{
    void *address = NULL;
    cuuint64_t flags = request->per_thread ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM
                                           : CU_GET_PROC_ADDRESS_LEGACY_STREAM;

    CU(cuGetProcAddress)(request->name, &address, request->version, flags);
    return address;
}

/* One name stands for several signatures, and a later driver may add more. So a function is
 * replaced only if the driver gives the same address for the variant that the hook was written for.
 */
static void *replacement_for(const char *name, void *address)
{
    for (size_t i = 0; i < sizeof requests / sizeof *requests; i++) {
        struct hook *hook = &cuda_hooks[i];
        if (strcmp(name, requests[i].name) == 0 && address != hook->replacement &&
            address == address_of(&requests[i])) {
            hook->real = address;
            return hook->replacement;
        }
    }
    return address;
}

EXPORT CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags)
{
    CUresult result = CU(cuGetProcAddress)(name, function, version, flags);
    if (result == CUDA_SUCCESS && *function)
        *function = replacement_for(name, *function);
    return result;
}

EXPORT CUresult cuGetProcAddress_v2(const char *name, void **function, int version,
                                    cuuint64_t flags, CUdriverProcAddressQueryResult *status)
{
    CUresult result = CU(cuGetProcAddress_v2)(name, function, version, flags, status);
    if (result == CUDA_SUCCESS && *function)
        *function = replacement_for(name, *function);
    return result;
}
