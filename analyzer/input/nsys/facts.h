/* What an nsys export says of the machine and its GPUs. */
#ifndef KWATCH_INPUT_NSYS_FACTS_H
#define KWATCH_INPUT_NSYS_FACTS_H

#include "analyzer/input/nsys/database.h"

void nsys_read_facts(struct database *database, struct importer *importer);

#endif
