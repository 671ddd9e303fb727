/* Makes the scene of a device. */
#ifndef KWATCH_DETECT_SCENE_H
#define KWATCH_DETECT_SCENE_H

#include "analyzer/detect/detector.h"

struct scene scene_of(const struct run *run, uint32_t device);
void scene_free(struct scene *scene);

#endif
