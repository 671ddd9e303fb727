/* Holds the changes of a kernel's arguments against the moments of a symptom. */
#ifndef KWATCH_CAUSES_SYMPTOM_ARGUMENTS_H
#define KWATCH_CAUSES_SYMPTOM_ARGUMENTS_H

#include "analyzer/contrast/argument_evidence.h"
#include "analyzer/detect/symptom.h"

/* The symptom must have slow launches. */
struct argument_evidence symptom_arguments(const struct run *run, const struct symptom *symptom);

#endif
