#include "preload/interpose/interpose.h"

/* Weak, so that a build may leave an API out. */
extern const struct api cuda_api __attribute__((weak, visibility("hidden")));

const struct api *const hooked_apis[] = {
    &cuda_api,
    NULL,
};
