#include "preload/telemetry/libraries.h"

#include "preload/callsite/modules.h"
#include "preload/recorder/clock.h"
#include "preload/recorder/recorder.h"
#include "preload/telemetry/library_version.h"
#include "preload/telemetry/loader.h"
#include "preload/telemetry/module_list.h"
#include "preload/telemetry/sampling.h"
#include "preload/trace/facts.h"

#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

#define PERIOD_NS (100 * MILLISECOND_NS)

#define LIBRARY(name) FACT_LIBRARY_PREFIX name

static const struct library {
    const char *stem; /* of the file's name */
    const char *fact;
    const char *package;  /* what the names of its wheels start with */
    bool goes_by_release; /* of CUDA, as 12.4, with no third part */
} libraries[] = {
    {"libcudart", FACT_CUDA_RUNTIME, "nvidia_cuda_runtime", true},
    {"libcublas", LIBRARY("cublas"), "nvidia_cublas", false},
    {"libcublasLt", LIBRARY("cublaslt"), "nvidia_cublas", false},
    {"libcudnn", LIBRARY("cudnn"), "nvidia_cudnn", false},
    {"libcufft", LIBRARY("cufft"), "nvidia_cufft", false},
    {"libcurand", LIBRARY("curand"), "nvidia_curand", false},
    {"libcusolver", LIBRARY("cusolver"), "nvidia_cusolver", false},
    {"libcusparse", LIBRARY("cusparse"), "nvidia_cusparse", false},
    {"libnccl", LIBRARY("nccl"), "nvidia_nccl", false},
    {"libnvrtc", LIBRARY("nvrtc"), "nvidia_cuda_nvrtc", true},
    {"libcutensor", LIBRARY("cutensor"), "cutensor", false},
    {"libnvinfer", LIBRARY("tensorrt"), "tensorrt", false},
    {"libclblast", LIBRARY("clblast"), "clblast", false},
    {"libclFFT", LIBRARY("clfft"), "clfft", false},
};

#define LIBRARY_COUNT (sizeof libraries / sizeof *libraries)

/* A loaded library, copied out of the loader's list: the app may close it at any moment. */
struct sighting {
    const struct library *library;
    char path[PATH_MAX];
    char build_id[BUILD_ID_TEXT_BYTES];
};

static bool is_stated[LIBRARY_COUNT];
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

static int sight_new_library(struct dl_phdr_info *module, size_t size, void *context)
{
    struct sighting *sighting = context;

    (void)size;
    for (size_t i = 0; i < LIBRARY_COUNT; i++) {
        if (is_stated[i] || !has_stem(basename(module->dlpi_name), libraries[i].stem))
            continue;
        is_stated[i] = true;
        sighting->library = &libraries[i];
        snprintf(sighting->path, sizeof sighting->path, "%s", module->dlpi_name);
        module_read_build_id(module, sighting->build_id);
        return 1;
    }
    return 0;
}

static bool find_new_library(struct sighting *sighting)
{
    loader_lock();
    unsigned long long loads = loader_counts().loads;
    bool is_found = loads != loads_seen && module_list_visit(sight_new_library, sighting);
    if (!is_found)
        loads_seen = loads;
    loader_unlock();
    return is_found;
}

/* Without a whole version, the build id still lets a diff tell two releases apart. */
static void state_version(const struct sighting *sighting)
{
    const struct library *library = sighting->library;
    struct version version = library_version(sighting->path, library->package);
    const unsigned long *parts = version.parts;

    if (version.part_count == VERSION_PARTS && library->goes_by_release)
        recorder_fact(TRACE_WHOLE_RUN, library->fact, "%lu.%lu", parts[0], parts[1]);
    else if (version.part_count == VERSION_PARTS)
        recorder_fact(TRACE_WHOLE_RUN, library->fact, "%lu.%lu.%lu", parts[0], parts[1], parts[2]);
    else if (version.part_count && sighting->build_id[0])
        recorder_fact(TRACE_WHOLE_RUN, library->fact, "%lu.x (build %.8s)", parts[0],
                      sighting->build_id);
    else if (version.part_count)
        recorder_fact(TRACE_WHOLE_RUN, library->fact, "%lu.x", parts[0]);
}

/* A thread of its own, since the files may be on a slow network disk. */
static void *run(void *unused)
{
    struct sighting sighting;

    if (!sampling_may_open_files()) {
        sampling_leave_library();
        return unused;
    }
    do {
        while (find_new_library(&sighting))
            state_version(&sighting);
        sampling_leave_library();
        sampling_sleep(PERIOD_NS);
    } while (sampling_enter_library());
    return unused;
}

void libraries_watch(void)
{
    /* A forked child has its parent's facts, but not one that the fork came in the middle of. */
    memset(is_stated, 0, sizeof is_stated);
    loads_seen = 0;
    sampling_start_in_library("kwatch-versions", run, NULL);
}
