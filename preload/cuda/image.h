/* Fingerprints device code: a fat binary, a cubin or PTX text. */
#ifndef KWATCH_CUDA_IMAGE_H
#define KWATCH_CUDA_IMAGE_H

#include "preload/trace/records.h"

#include <stdbool.h>

/* Architectures up to sm_159. */
#define GENERATIONS 16

struct fingerprint {
    uint64_t hash;       /* 0 if unknown */
    uint32_t toolkit;    /* as 13000; 0 if the image does not say or is compressed */
    uint32_t ptx_target; /* the highest architecture that it has PTX for; 0 if none */
    uint16_t machine_code[GENERATIONS]; /* for each major number, a mask of the minor ones */
    bool is_debug;
};

/* The image must be one that the driver has accepted, since it does not say how long it is.
 * Given an architecture, the machine code for other generations is left unread. */
struct fingerprint image_fingerprint(const void *image, uint32_t architecture);
struct fingerprint image_file_fingerprint(const char *path);

/* Of a function of the image that the driver has loaded as code for this architecture. */
struct trace_code fingerprint_code(const struct fingerprint *print, uint32_t architecture);

#endif
