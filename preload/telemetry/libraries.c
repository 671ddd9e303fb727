#include "preload/telemetry/libraries.h"

#include "preload/interpose/interpose.h"
#include "preload/recorder/clock.h"
#include "preload/recorder/recorder.h"
#include "preload/telemetry/loader.h"
#include "preload/telemetry/sampling.h"
#include "preload/trace/facts.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PERIOD_NS (100 * MILLISECOND_NS)
#define VERSION_BYTES 48

/* Each function below is one that only returns a constant, and 0 for success. */

/* As cublasGetProperty(MAJOR_VERSION, &number). */
static void ask_properties(void *function, char *version)
{
    int (*get)(int, int *) = function;
    int major, minor, patch;

    if (get(0, &major) == 0 && get(1, &minor) == 0 && get(2, &patch) == 0)
        snprintf(version, VERSION_BYTES, "%d.%d.%d", major, minor, patch);
}

static void ask_major_and_minor(void *function, char *version)
{
    int (*get)(int *, int *) = function;
    int major, minor;

    if (get(&major, &minor) == 0)
        snprintf(version, VERSION_BYTES, "%d.%d", major, minor);
}

/* 12040 is 12.4. */
static void ask_cuda_runtime(void *function, char *version)
{
    int (*get)(int *) = function;
    int code;

    if (get(&code) == 0)
        snprintf(version, VERSION_BYTES, "%d.%d", code / 1000, code % 1000 / 10);
}

/* 22105 is 2.21.5; before 2.9, 2804 was 2.8.4. */
static void ask_nccl(void *function, char *version)
{
    int (*get)(int *) = function;
    int code;

    if (get(&code) != 0)
        return;
    int scale = code < 10000 ? 1000 : 10000;
    snprintf(version, VERSION_BYTES, "%d.%d.%d", code / scale, code % scale / 100, code % 100);
}

#define LIBRARY(name) FACT_LIBRARY_PREFIX name

/* Without a function, the version is what follows ".so." in the name of the file. */
static const struct library {
    const char *stem; /* of the file's name */
    const char *fact;
    const char *function;
    void (*ask)(void *function, char *version);
} libraries[] = {
    {"libcudart", FACT_CUDA_RUNTIME, "cudaRuntimeGetVersion", ask_cuda_runtime},
    {"libcublas", LIBRARY("cublas"), "cublasGetProperty", ask_properties},
    {"libcublasLt", LIBRARY("cublaslt"), "cublasLtGetProperty", ask_properties},
    /* Of cuDNN 9 and 8. Asking libcudnn itself would make it load these. */
    {"libcudnn_graph", LIBRARY("cudnn"), "cudnnGetProperty", ask_properties},
    {"libcudnn_ops_infer", LIBRARY("cudnn"), "cudnnGetProperty", ask_properties},
    {"libcufft", LIBRARY("cufft"), "cufftGetProperty", ask_properties},
    {"libcurand", LIBRARY("curand"), "curandGetProperty", ask_properties},
    {"libcusolver", LIBRARY("cusolver"), "cusolverGetProperty", ask_properties},
    {"libcusparse", LIBRARY("cusparse"), "cusparseGetProperty", ask_properties},
    {"libnccl", LIBRARY("nccl"), "ncclGetVersion", ask_nccl},
    {"libnvrtc", LIBRARY("nvrtc"), "nvrtcVersion", ask_major_and_minor},
    {"libcutensor", LIBRARY("cutensor"), NULL, NULL},
    {"libnvinfer", LIBRARY("tensorrt"), NULL, NULL},
    {"libclblast", LIBRARY("clblast"), NULL, NULL},
    {"libclFFT", LIBRARY("clfft"), NULL, NULL},
};

#define LIBRARY_COUNT (sizeof libraries / sizeof *libraries)

static bool is_settled[LIBRARY_COUNT];
static unsigned long long loads_seen;

/* Python wheels rename the libraries that they carry, as libcudart-d0da41ae.so.11.0. */
static bool has_stem(const char *name, const char *stem)
{
    size_t length = strlen(stem);

    if (strncmp(name, stem, length) != 0)
        return false;
    name += length;
    if (*name == '-')
        name += 1 + strspn(name + 1, "0123456789abcdef");
    return strncmp(name, ".so", strlen(".so")) == 0;
}

static int note_path(struct dl_phdr_info *module, size_t size, void *context)
{
    const char *name = basename(module->dlpi_name);
    char **paths = context;

    (void)size;
    for (size_t i = 0; i < LIBRARY_COUNT; i++)
        if (!is_settled[i] && !paths[i] && has_stem(name, libraries[i].stem))
            paths[i] = strdup(module->dlpi_name);
    return 0;
}

/* dlopen waits until the library's constructors have run, and holds it while we are in it. */
static void ask_library(const struct library *library, const char *path, char *version)
{
    void *handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    void *function = handle ? real_dlsym(handle, library->function) : NULL;

    if (function)
        library->ask(function, version);
    if (handle)
        dlclose(handle);
    dlerror(); /* our failures are not for the app to find */
}

static void read_file_name(const char *path, char *version)
{
    char *real_path = realpath(path, NULL);
    const char *ending = real_path ? strstr(basename(real_path), ".so.") : NULL;

    if (ending)
        snprintf(version, VERSION_BYTES, "%s", ending + strlen(".so."));
    free(real_path);
}

static void state_new_libraries(void)
{
    char *paths[LIBRARY_COUNT] = {0};

    loader_lock();
    unsigned long long loads = loader_counts().loads;
    if (loads != loads_seen)
        dl_iterate_phdr(note_path, paths);
    loads_seen = loads;
    loader_unlock();

    for (size_t i = 0; i < LIBRARY_COUNT; i++) {
        char version[VERSION_BYTES] = "";

        if (!paths[i])
            continue;
        if (libraries[i].function)
            ask_library(&libraries[i], paths[i], version);
        else
            read_file_name(paths[i], version);
        if (version[0])
            recorder_fact(TRACE_WHOLE_RUN, libraries[i].fact, "%s", version);
        is_settled[i] = true;
        free(paths[i]);
    }
}

/* Not the app's thread, which may be launching from within the library, under its locks. Not the
 * host sampler's, whose descriptors are not the app's. */
static void *run(void *unused)
{
    do {
        state_new_libraries();
        sampling_leave_library();
        sampling_sleep(PERIOD_NS);
    } while (sampling_enter_library());
    return unused;
}

/* By CUBLAS_LOGINFO_DBG and its like, under which even asking for the version prints. */
static bool libraries_may_log(void)
{
    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, "CU", 2) == 0 && memmem(*entry, strcspn(*entry, "="), "_LOG", 4))
            return true;
    return false;
}

void libraries_watch(void)
{
    bool may_log = libraries_may_log();

    loads_seen = 0;
    for (size_t i = 0; i < LIBRARY_COUNT; i++)
        is_settled[i] = may_log && libraries[i].ask == ask_properties;
    sampling_start_in_library("kwatch-versions", run, NULL);
}
