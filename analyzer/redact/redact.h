/* Reads a recording with all that could identify its owner replaced. docs/sharing.md lists it. */
#ifndef KWATCH_REDACT_REDACT_H
#define KWATCH_REDACT_REDACT_H

#include "analyzer/input/input.h"
#include "analyzer/redact/pseudonyms.h"

/* As input_read(). No original name ever enters the catalog, so none can slip through. */
bool redact_read(const struct recording *recording, struct pseudonyms *pseudonyms,
                 struct trace_catalog *catalog, struct input_sink sink, struct error *error);

/* What its redacted file is called, less the ending. */
const char *redact_file_name(const struct recording *recording, struct pseudonyms *pseudonyms);

#endif
