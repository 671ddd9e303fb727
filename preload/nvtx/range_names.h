/* Keeps the names of ranges, in bounded memory and without a lock.
 *
 * Programs put counters in names ("step 12345"). So only the first names that differ in nothing but
 * their numbers are kept as they are; the later ones share one, with # for each number. */
#ifndef KWATCH_NVTX_RANGE_NAMES_H
#define KWATCH_NVTX_RANGE_NAMES_H

#include <stdint.h>

/* Longer names are cut. */
#define RANGE_NAME_MAX_BYTES 160

/* 0 for no name, and for a new one when there is no more room. */
uint16_t range_name_id(const char *text);

/* NULL for 0. */
const char *range_name_text(uint16_t id);

#endif
