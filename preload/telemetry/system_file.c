#include "preload/telemetry/system_file.h"

#include "preload/trace/records.h"

#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* System calls, not libc's wrappers: libraries that interpose on those to keep track of the app's
 * descriptors would take the numbers of a private table for the app's. */
bool system_file_text(const char *path, char *text, size_t size)
{
    long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    size_t length = 0;

    if (file < 0)
        return false;
    while (length + 1 < size) {
        long got = syscall(SYS_read, file, text + length, size - 1 - length);
        if (got <= 0)
            break;
        length += got;
    }
    syscall(SYS_close, file);
    if (length && text[length - 1] == '\n')
        length--;
    text[length] = '\0';
    return length > 0;
}

bool system_file_of_thread(uint32_t thread, const char *name, char *text, size_t size)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/self/task/%" PRIu32 "/%s", thread, name);
    return system_file_text(path, text, size);
}

int64_t system_file_field(const char *text, const char *key)
{
    const char *line = strstr(text, key);

    return line ? strtoll(line + strlen(key), NULL, 10) : 0;
}

int64_t system_file_number(const char *path)
{
    char text[32], *end;

    if (!system_file_text(path, text, sizeof text))
        return TRACE_UNKNOWN;
    int64_t number = strtoll(text, &end, strncmp(text, "0x", 2) == 0 ? 16 : 10);
    return end == text ? TRACE_UNKNOWN : number;
}

char *system_file_find(const char *folder, const char *pattern)
{
    char whole[PATH_MAX];
    glob_t found;

    snprintf(whole, sizeof whole, "%s/%s", folder, pattern);
    if (glob(whole, GLOB_BRACE, NULL, &found) != 0)
        return NULL;
    char *path = strdup(found.gl_pathv[0]);
    globfree(&found);
    return path;
}
