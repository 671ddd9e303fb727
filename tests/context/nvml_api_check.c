/* Compiles only if kwatch's declarations of NVML are those of nvml.h, where there is one. */
#include "preload/telemetry/nvml_api.h"

#if __has_include(<nvml.h>)
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>

#define X(name, parameters) /* NOLINTNEXTLINE(*-macro-parentheses) */ \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), unsigned parameters), #name);
NVML_FUNCTIONS(X)

#define SAME(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #theirs)
SAME(NVML_API_SUCCESS, NVML_SUCCESS);
SAME(NVML_API_INSUFFICIENT_SIZE, NVML_ERROR_INSUFFICIENT_SIZE);
SAME(NVML_API_CLOCK_SM, NVML_CLOCK_SM);
SAME(NVML_API_CLOCK_MEM, NVML_CLOCK_MEM);
SAME(NVML_API_TEMPERATURE_GPU, NVML_TEMPERATURE_GPU);
SAME(NVML_API_MIG_ENABLED, NVML_DEVICE_MIG_ENABLE);
SAME(NVML_API_PROCESS_BYTES, sizeof(nvmlProcessInfo_v2_t));
#endif
