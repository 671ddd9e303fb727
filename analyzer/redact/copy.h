/* Writes redacted copies, which appear whole or not at all. */
#ifndef KWATCH_REDACT_COPY_H
#define KWATCH_REDACT_COPY_H

#include "analyzer/redact/redact.h"

bool redact_to_file(const struct recording *recording, struct pseudonyms *pseudonyms,
                    const char *path, struct error *error);

/* The folder must be new or empty, so that all in it is safe to post. */
bool redact_to_folder(const struct recordings *recordings, struct pseudonyms *pseudonyms,
                      const char *folder, struct error *error);

#endif
