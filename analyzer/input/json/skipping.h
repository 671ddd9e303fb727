/* Most of a profile is events of no use, such as operators and arrows, and yajl would take as long
 * over them as over the rest. This finds where one ends by where the next begins. */
#ifndef KWATCH_INPUT_JSON_SKIPPING_H
#define KWATCH_INPUT_JSON_SKIPPING_H

#include "analyzer/input/json/objects.h"

/* A place where an event seems to end and another to begin: the text reads `}, {"ph"`. */
struct json_seam {
    const char *end;   /* just after the first brace; NULL if the second is there without it */
    const char *begin; /* at the second; NULL if there is none */
};

/* The first whose second brace lies in the text. */
struct json_seam json_seam_next(const char *text, const char *end);

/* Reads the opening of an event that begins there. Returns how far it got. */
const char *json_opening_read(struct json_opening *opening, const char *begin, const char *end);

#endif
