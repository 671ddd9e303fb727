#include "preload/telemetry/cgroup.h"

#include "preload/recorder/clock.h"
#include "preload/telemetry/system_file.h"
#include "preload/trace/records.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_LEVELS 16
#define LIST_BYTES (1 << 20) /* for mountinfo, which is long on a host of containers */

/* Reading cpu.stat makes the kernel sum over every core, so a group with no quota is read only
 * this often, in case it is given one. */
#define RECHECK_NS SECOND_NS

/* A group counts only what its own quota did, and a pod's or a slice's is set further up. */
struct level {
    char *stat_path;
    bool has_quota;
    int64_t throttled_ns;
};

struct cgroup {
    struct level levels[MAX_LEVELS];
    size_t level_count;
    int64_t next_recheck_ns;
};

static bool lists_cpu(char *commas)
{
    for (const char *word; (word = strsep(&commas, ","));)
        if (strcmp(word, "cpu") == 0)
            return true;
    return false;
}

/* Lines read "4:cpu,cpuacct:/path" under v1 and "0::/path" under v2. A machine may have both, and
 * then the controller is where v1 says. */
static bool find_group(char *lines, char *group, bool *is_v1)
{
    *is_v1 = false;
    group[0] = '\0';
    for (char *line; !*is_v1 && (line = strsep(&lines, "\n"));) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (!line)
            continue;
        bool is_v2 = !controllers[0];
        *is_v1 = lists_cpu(controllers);
        if (*is_v1 || is_v2)
            snprintf(group, PATH_MAX, "%s", line);
    }
    return group[0] == '/';
}

/* Lines read "37 36 0:33 /top /mount/point rw - cgroup cgroup rw,cpu", where top is the group that
 * the mount point shows: in a container, its own. Returns the length of the mount point's path
 * within the group's folder, or 0. */
static size_t find_folder(char *lines, const char *root, const char *group, bool is_v1,
                          char *folder)
{
    for (char *line; (line = strsep(&lines, "\n"));) {
        char top[1024], point[1024], type[16], options[256];
        const char *tail = strstr(line, " - ");

        if (!tail || sscanf(tail, " - %15s %*s %255s", type, options) != 2 ||
            strcmp(type, is_v1 ? "cgroup" : "cgroup2") != 0 || (is_v1 && !lists_cpu(options)) ||
            sscanf(line, "%*s %*s %*s %1023s %1023s", top, point) != 2)
            continue;
        size_t shared = strcmp(top, "/") == 0 ? 0 : strlen(top);
        if (strncmp(group, top, shared) != 0 || (group[shared] && group[shared] != '/'))
            continue;
        snprintf(folder, PATH_MAX, "%s%s%s", root, point,
                 strcmp(group, "/") == 0 ? "" : group + shared);
        return strlen(root) + strlen(point);
    }
    return 0;
}

static bool read_list(const char *root, const char *name, char *lines)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/proc/self/%s", root, name);
    return system_file_text(path, lines, LIST_BYTES);
}

struct cgroup *cgroup_open(const char *root)
{
    char *lines = malloc(LIST_BYTES), group[PATH_MAX], folder[PATH_MAX];
    size_t top = 0;
    bool is_v1;

    if (lines && read_list(root, "cgroup", lines) && find_group(lines, group, &is_v1) &&
        read_list(root, "mountinfo", lines))
        top = find_folder(lines, root, group, is_v1, folder);
    free(lines);

    struct cgroup *cgroup = top ? calloc(1, sizeof *cgroup) : NULL;
    if (!cgroup)
        return NULL;
    while (strlen(folder) >= top && cgroup->level_count < MAX_LEVELS) {
        char *path = system_file_find(folder, "cpu.stat");
        if (path)
            cgroup->levels[cgroup->level_count++].stat_path = path;
        *strrchr(folder, '/') = '\0';
    }
    if (cgroup->level_count)
        return cgroup;
    free(cgroup);
    return NULL;
}

void cgroup_close(struct cgroup *cgroup)
{
    for (size_t i = 0; cgroup && i < cgroup->level_count; i++)
        free(cgroup->levels[i].stat_path);
    free(cgroup);
}

static void read_level(struct level *level)
{
    char text[1024];

    if (!system_file_text(level->stat_path, text, sizeof text))
        return;
    level->has_quota = system_file_field(text, "nr_periods ") > 0;
    level->throttled_ns = system_file_field(text, "throttled_time ") +
                          system_file_field(text, "throttled_usec ") * 1000;
}

int64_t cgroup_throttled_ns(struct cgroup *cgroup, int64_t now_ns)
{
    int64_t total_ns = 0;

    if (!cgroup)
        return TRACE_UNKNOWN;
    bool recheck = now_ns >= cgroup->next_recheck_ns;
    if (recheck)
        cgroup->next_recheck_ns = now_ns + RECHECK_NS;
    for (size_t i = 0; i < cgroup->level_count; i++) {
        if (recheck || cgroup->levels[i].has_quota)
            read_level(&cgroup->levels[i]);
        total_ns += cgroup->levels[i].throttled_ns;
    }
    return total_ns;
}
