/* A kernel whose work keeps growing, as under torch.cat in a loop, fills the memory too. The host
 * then stalls just before it, to make room. */
#ifndef KWATCH_DETECT_GROWTH_H
#define KWATCH_DETECT_GROWTH_H

#include "analyzer/detect/symptom.h"

/* Makes such stalls a part of that kernel's drift. */
void growth_take_stalls(struct symptoms *symptoms, const struct run *run);

#endif
