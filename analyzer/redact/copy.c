#include "analyzer/redact/copy.h"

#include "analyzer/base/output_file.h"
#include "analyzer/input/kwatch.h"
#include "analyzer/output/trace_writer.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool redact_to_file(const struct recording *recording, struct pseudonyms *pseudonyms,
                    const char *path, struct error *error)
{
    struct output_file file;

    if (!output_file_open(&file, path, OUTPUT_SHARED, error))
        return false;

    struct trace_catalog *catalog = input_catalog_new();
    struct trace_writer *writer = trace_writer_new(file.stream, path, catalog);
    bool done = redact_read(recording, pseudonyms, catalog, trace_writer_sink(writer), error) &&
                trace_writer_flush(writer, error) && output_file_commit(&file, error);
    output_file_discard(&file);
    trace_writer_free(writer);
    trace_catalog_free(catalog);
    return done;
}

static bool check_empty(const char *folder, struct error *error)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return error_set(error, "%s: %s", folder, strerror(errno));

    const struct dirent *entry = readdir(listing);
    while (entry && (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0))
        entry = readdir(listing);
    bool is_empty = !entry;
    closedir(listing);
    return is_empty || error_set(error,
                                 "%s: this folder is not empty; name a new one, so that all in it "
                                 "is safe to post",
                                 folder);
}

/* Inputs from different folders can have the same name. */
static char *unused_path(const char *folder, const char *name, size_t index)
{
    char *path = xasprintf("%s/%s" KWATCH_ENDING, folder, name);

    if (access(path, F_OK) != 0)
        return path;
    free(path);
    return xasprintf("%s/%s-%zu" KWATCH_ENDING, folder, name, index);
}

bool redact_to_folder(const struct recordings *recordings, struct pseudonyms *pseudonyms,
                      const char *folder, struct error *error)
{
    bool is_new = mkdir(folder, 0777) == 0;
    if (!is_new && errno != EEXIST)
        return error_set(error, "%s: cannot make the folder: %s", folder, strerror(errno));

    LIST(char *) paths = {0};
    bool done = check_empty(folder, error);
    for (size_t i = 0; done && i < recordings->list.count; i++) {
        const struct recording *recording = &recordings->list.items[i];
        char *path = unused_path(folder, redact_file_name(recording, pseudonyms), i);
        *LIST_ADD(&paths) = path;
        done = redact_to_file(recording, pseudonyms, path, error);
    }

    for (size_t i = 0; i < paths.count; i++) {
        if (!done)
            unlink(paths.items[i]);
        free(paths.items[i]);
    }
    free(paths.items);
    if (!done && is_new)
        rmdir(folder);
    return done;
}
