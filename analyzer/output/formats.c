#include "analyzer/output/format.h"

#include "analyzer/output/csv.h"
#include "analyzer/output/perfetto.h"
#include "analyzer/output/trace_writer.h"

#include <string.h>

static const struct output_format *const formats[] = {
    &kwatch_output,
    &perfetto_output,
    &csv_output,
};

const struct output_format *output_format_of(const char *path, struct error *error)
{
    const char *ending = strrchr(path, '.');

    for (size_t i = 0; ending && i < COUNT_OF(formats); i++)
        if (strcasecmp(ending, formats[i]->ending) == 0)
            return formats[i];
    error_set(error, "%s: the output's ending picks its format: use .kwatch, .csv or .json", path);
    return NULL;
}
