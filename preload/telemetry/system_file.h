/* Reads the small text files of /proc, /sys and /etc. */
#ifndef KWATCH_TELEMETRY_SYSTEM_FILE_H
#define KWATCH_TELEMETRY_SYSTEM_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* As much as fits, terminated, without the last newline. False if there is nothing to read. */
bool system_file_text(const char *path, char *text, size_t size);

/* The same for a file of one of this process's threads, as "stat". */
bool system_file_of_thread(uint32_t thread, const char *name, char *text, size_t size);

/* The decimal number that follows a key in a file's text, or 0. */
int64_t system_file_field(const char *text, const char *key);

/* The number, decimal or 0x..., that a file starts with, or TRACE_UNKNOWN. */
int64_t system_file_number(const char *path);

/* The first path that matches a shell pattern within a folder, for the caller to free, or NULL. */
char *system_file_find(const char *folder, const char *pattern);

#endif
