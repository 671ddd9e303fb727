/* A failure on its way up to the user. */
#ifndef KWATCH_BASE_ERROR_H
#define KWATCH_BASE_ERROR_H

#include <stdbool.h>

struct error {
    char message[1024]; /* one line that names the object and the cause */
};

/* Returns false, so that a caller can `return error_set(...)`. */
bool error_set(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
