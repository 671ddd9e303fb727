/* Joins a CSV of GPU samples to a recording: puts them on its clock and its devices. */
#ifndef KWATCH_INPUT_CSV_TELEMETRY_H
#define KWATCH_INPUT_CSV_TELEMETRY_H

#include "analyzer/input/format.h"

/* Calls read() on the file, whose sink gets the samples along with the launches of their time.
 * Fails if the two cannot be matched. */
bool telemetry_csv_join(const char *path, const struct input_file *file,
                        bool (*read)(const struct input_file *file, struct error *error),
                        struct error *error);

#endif
