#include "analyzer/input/pipes.h"

#include "analyzer/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

struct copy {
    char *path;
    FILE *file;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the copies */
static LIST(struct copy) copies;

static FILE *copy_of(const char *path)
{
    for (size_t i = 0; i < copies.count; i++)
        if (strcmp(copies.items[i].path, path) == 0)
            return copies.items[i].file;

    FILE *pipe = fopen(path, "re");
    FILE *file = pipe ? tmpfile() : NULL;
    char bytes[1 << 16];
    size_t size;
    while (file && (size = fread(bytes, 1, sizeof bytes, pipe)) && fwrite(bytes, size, 1, file))
        continue;

    if (file && (ferror(pipe) || ferror(file) || fflush(file) != 0)) {
        fclose(file);
        file = NULL;
    }
    if (pipe)
        fclose(pipe);
    if (file)
        *LIST_ADD(&copies) = (struct copy){xstrdup(path), file};
    return file;
}

int pipes_open_copy(const char *path, struct error *error)
{
    pthread_mutex_lock(&lock);
    FILE *file = copy_of(path);
    int descriptor = file ? fcntl(fileno(file), F_DUPFD_CLOEXEC, 0) : -1;
    if (descriptor < 0)
        error_set(error, "%s: cannot keep what the pipe holds: %s", path, strerror(errno));
    pthread_mutex_unlock(&lock);
    return descriptor;
}
