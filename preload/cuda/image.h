/* Fingerprints device code: a fat binary, a cubin or PTX text. */
#ifndef KWATCH_CUDA_IMAGE_H
#define KWATCH_CUDA_IMAGE_H

#include <stdint.h>

struct fingerprint {
    uint64_t hash;    /* 0 if unknown */
    uint32_t toolkit; /* as 13000; 0 if the image does not say or is compressed */
};

/* The image must be one that the driver has accepted, since it does not say how long it is.
 * Given an architecture, the machine code for other generations is left unread. */
struct fingerprint image_fingerprint(const void *image, uint32_t architecture);
struct fingerprint image_file_fingerprint(const char *path);

#endif
