#include "analyzer/base/output_file.h"
#include "analyzer/commands/command.h"

bool command_find_inputs(struct recordings *found, char *const *names, size_t name_count,
                         struct error *error)
{
    if (!recordings_find(found, names, name_count, error))
        return false;
    for (size_t i = 0; i < found->list.count; i++) {
        const struct recording *recording = &found->list.items[i];

        for (size_t part = 0; part < recording->paths.count; part++)
            output_file_protect(recording->paths.items[part]);
    }
    return true;
}
