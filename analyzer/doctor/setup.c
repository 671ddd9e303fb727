/* The checks of kwatch's own library, settings and folder. */
#include "analyzer/doctor/checks.h"

#include "analyzer/base/own_files.h"
#include "analyzer/base/units.h"
#include "preload/recorder/recorder.h"
#include "preload/recorder/settings.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define FOLDER_ADVICE "Set KWATCH_DIR to a folder that has room and is yours to write in."

void check_library(void)
{
    struct error error;
    char *path = own_library(&error);
    void *library = path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;

    if (!library)
        check_say(HEALTH_BROKEN, "Build or install kwatch again.", "%s",
                  path ? dlerror() : error.message);
    else if (dlsym(library, "cuLaunchKernel"))
        check_say(HEALTH_OK, NULL, "%s, built for CUDA and OpenCL", path);
    else
        check_say(
            HEALTH_OK,
            "For CUDA too: install the CUDA toolkit, or set CUDA_HOME to it, and build again.",
            "%s, built for OpenCL only", path);
    free(path);
}

/* The library would make the missing folders, so what counts is the nearest that exists. */
void check_folder(void)
{
    const char *folder = settings()->dir;
    char *existing = xstrdup(folder);
    struct statvfs disk;

    while (*existing && access(existing, F_OK) != 0 && errno == ENOENT && strchr(existing, '/'))
        *strrchr(existing, '/') = '\0';
    char *trial = xasprintf("%s/.kwatch-doctor-XXXXXX", existing);
    int file = mkstemp(trial);
    if (file < 0 || unlink(trial) != 0 || write(file, "", 1) != 1 || fstatvfs(file, &disk) != 0)
        check_say(HEALTH_BROKEN, FOLDER_ADVICE, "%s: %s", folder, strerror(errno));
    else
        check_say(HEALTH_OK, NULL, "%s, with %s free", folder,
                  format_bytes((double)disk.f_bavail * disk.f_frsize).text);
    if (file >= 0)
        close(file);
    free(trial);
    free(existing);
}

/* The library's settings complain through this. */
void recorder_warn(const char *format, ...)
{
    char complaint[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(complaint, sizeof complaint, format, arguments);
    va_end(arguments);
    check_say(HEALTH_BROKEN, NULL, "%s", complaint);
}

void check_settings(void)
{
    settings_complain();
    if (settings()->timer == TIMER_EVENTS)
        check_say(HEALTH_OK, NULL, "KWATCH_TIMER has CUDA launches timed with events, not CUPTI");
    if (settings()->budget > 0)
        check_say(HEALTH_OK, NULL, "KWATCH_BUDGET has only as many launches timed as %s allows",
                  format_share(settings()->budget).text);
}
