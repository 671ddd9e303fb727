#include "analyzer/input/json/python_calls.h"

#include "analyzer/base/text.h"
#include "analyzer/input/decimal.h"

#include <limits.h>
#include <string.h>

/* Most calls are quicker than this, which is too quick to hold a call to the driver. */
#define LEAST_CALL_NS 2000

/* The profiler cuts the folder that a file was imported from off its path, but that is what tells
 * the program's own code from the rest. These get it back, by their first name. */
static const struct {
    const char *folder, *names;
} imports[] = {
    {"/site-packages/", "PIL accelerate cupy datasets deepspeed diffusers lightning numba numpy "
                        "nvidia pandas pytorch_lightning timm torch torchaudio torchvision tqdm "
                        "transformers triton vllm"},
    {"/lib/python3/",
     "asyncio collections concurrent contextlib.py copy.py functools.py gzip.py http importlib "
     "json logging multiprocessing pathlib.py pickle.py queue.py runpy.py selectors.py shutil.py "
     "socket.py ssl.py subprocess.py threading.py typing.py unittest urllib"},
};

/* Those that only wait, and the function of the system in which they do. */
static const struct {
    const char *start, *function;
} built_in_waits[] = {
    {"<built-in function sleep>", "sleep"},
    {"<built-in function select>", "select"},
    {"<built-in function fsync>", "fsync"},
    {"<built-in function read>", "read"},
    {"<built-in function waitpid>", "waitpid"},
    {"<built-in method acquire of ", "futex"},
    {"<built-in method poll of select.", "poll"},
    {"<built-in method read of _io.BufferedReader", "read"},
    {"<built-in method recv of ", "recv"},
    {"<built-in method recv_into of ", "recv"},
};

static void add_built_in(struct host *host, struct thread_interval when, const char *name,
                         size_t length)
{
    for (size_t i = 0; i < COUNT_OF(built_in_waits); i++) {
        const char *function = built_in_waits[i].function;

        if (text_begins_with(name, length, built_in_waits[i].start))
            activities_add(&host->activities,
                           &(struct activity){
                               .when = when,
                               .kind = TRACE_ACTIVITY_SLEEPING,
                               .name = importer_string(host->importer, function, strlen(function)),
                           });
    }
}

static uint32_t add_file(struct importer *importer, const char *file, size_t length)
{
    const char *slash = memchr(file, '/', length);
    char path[PATH_MAX];

    for (size_t i = 0; i < COUNT_OF(imports); i++) {
        const char *folder = imports[i].folder;

        if (strlen(folder) + length <= sizeof path &&
            text_is_listed(imports[i].names, file, slash ? (size_t)(slash - file) : length)) {
            memcpy(stpcpy(path, folder), file, length);
            return importer_string(importer, path, strlen(folder) + length);
        }
    }
    return importer_string(importer, file, length);
}

void python_calls_add(struct host *host, struct thread_interval when, const char *name,
                      size_t length)
{
    if (importer_time_between(when.start_ns, when.end_ns) < LEAST_CALL_NS)
        return;

    const char *close = memmem(name, length, "): ", strlen("): "));
    const char *open = close ? memrchr(name, '(', close - name) : NULL;
    int64_t line;

    if (open && decimal_parse_plain(open + 1, close - open - 1, 1, &line))
        *LIST_ADD(&host->python_calls.list) =
            (struct nested){when, add_file(host->importer, name, open - name), .number = line};
    else if (length && *name == '<')
        add_built_in(host, when, name, length);
    else
        host_add_annotation(host, 0, when, name, length);
}
