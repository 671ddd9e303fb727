/* The owner's secret, from which pseudonyms are derived. */
#ifndef KWATCH_REDACT_KEY_H
#define KWATCH_REDACT_KEY_H

#include "analyzer/base/error.h"

#define REDACT_KEY_BYTES 32

struct redact_key {
    unsigned char bytes[REDACT_KEY_BYTES];
};

/* With a NULL path, reads the key in the user's configuration folder. */
bool redact_key_load(struct redact_key *key, const char *path, bool create_if_missing,
                     struct error *error);

#endif
