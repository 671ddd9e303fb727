/* Reads the small text files of /proc, /sys and /etc. */
#ifndef KWATCH_TELEMETRY_SYSTEM_FILE_H
#define KWATCH_TELEMETRY_SYSTEM_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* As much as fits, terminated, without the last newline. False if there is nothing to read. */
bool system_file_text(const char *path, char *text, size_t size);

/* The number, decimal or 0x..., that a file starts with, or TRACE_UNKNOWN. */
int64_t system_file_number(const char *path);

/* The first path that matches a shell pattern within a folder, for the caller to free, or NULL. */
char *system_file_find(const char *folder, const char *pattern);

#endif
