#include "preload/cuda/module.h"

#include "preload/cuda/driver.h"
#include "preload/cuda/function.h"
#include "preload/recorder/activity.h"
#include "preload/recorder/handle_map.h"
#include "preload/recorder/recorder.h"
#include "preload/trace/facts.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A module or a library. */
struct module {
    struct fingerprint print;
    const void *unread_image; /* promised to outlive the module, so it is read only if needed */
    struct symbol *symbols;
    int64_t loading_ns; /* that is not yet part of FACT_PTX_NS */
};

/* A handle that belongs to a module: its own (with no name), a function's or a kernel's. */
struct symbol {
    const void *handle;
    struct module *module;
    struct symbol *next;
    bool is_kernel; /* a CUkernel */
    char name[];
};

/* Guards all modules and symbols. Only their map's lock is taken under it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct handle_map symbols = HANDLE_MAP_INIT;

/* The CUkernel of each CUfunction that has been looked up since the last unloading. */
static struct handle_map kernels = HANDLE_MAP_INIT;

static bool add_symbol(struct module *module, const void *handle, const char *name, bool is_kernel)
{
    struct symbol *symbol = handle_map_find(&symbols, handle);
    if (symbol && symbol->module == module && strcmp(symbol->name, name) == 0)
        return true;

    size_t size = strlen(name) + 1;
    symbol = malloc(sizeof *symbol + size);
    if (!symbol)
        return false;
    *symbol = (struct symbol){handle, module, module->symbols, is_kernel};
    memcpy(symbol->name, name, size);
    module->symbols = symbol;
    handle_map_put(&symbols, handle, symbol);
    return true;
}

static void drop_module(struct module *module)
{
    for (struct symbol *symbol = module->symbols, *next; symbol; symbol = next) {
        next = symbol->next;
        if (handle_map_find(&symbols, symbol->handle) == symbol)
            handle_map_remove(&symbols, symbol->handle);
        free(symbol);
    }
    free(module);
}

enum origin {
    FROM_FILE,
    FROM_MEMORY,
    FROM_LASTING_MEMORY,
    FROM_UNSEEN,
};

static void note_module(const void *handle, const void *source, enum origin origin)
{
    int saved_errno = errno;
    struct module *module = recorder_is_enabled(&cuda_source) ? calloc(1, sizeof *module) : NULL;
    if (module) {
        if (origin == FROM_LASTING_MEMORY)
            module->unread_image = source;
        else if (origin != FROM_UNSEEN)
            module->print =
                origin == FROM_FILE ? image_file_fingerprint(source) : image_fingerprint(source, 0);
        pthread_mutex_lock(&lock);
        if (!add_symbol(module, handle, "", false))
            free(module);
        pthread_mutex_unlock(&lock);
    }
    errno = saved_errno;
}

/* Adds a handle to the module of a known one. With no name it is another handle for the same. */
static void note_symbol(const void *known, const void *handle, const char *name, bool is_kernel)
{
    if (!recorder_is_enabled(&cuda_source))
        return;
    pthread_mutex_lock(&lock);
    const struct symbol *parent = handle_map_find(&symbols, known);
    if (parent)
        add_symbol(parent->module, handle, name ? name : parent->name, is_kernel);
    else
        handle_map_remove(&symbols, handle);
    pthread_mutex_unlock(&lock);
}

/* Runtimes before 12 load modules past our hooks, and drivers before 12.3 cannot name a function.
 * The name that it is asked for by is then all there is. */
static void note_function(CUmodule module, CUfunction function, const char *name)
{
    if (recorder_is_enabled(&cuda_source) && !handle_map_find(&symbols, module))
        note_module(module, NULL, FROM_UNSEEN);
    note_symbol(module, function, name, false);
}

/* Before the unloading, after which another thread may be given the same handle. */
static struct symbol *unload_begin(const void *handle)
{
    if (!recorder_is_enabled(&cuda_source))
        return NULL;
    handle_map_clear(&kernels);
    return handle_map_find(&symbols, handle);
}

static CUresult unload_end(struct symbol *own, CUresult result)
{
    if (result != CUDA_SUCCESS || !recorder_is_enabled(&cuda_source))
        return result;
    functions_forget();
    pthread_mutex_lock(&lock);
    if (own)
        drop_module(own->module);
    pthread_mutex_unlock(&lock);
    return result;
}

const char *module_symbol_name(const void *handle)
{
    pthread_mutex_lock(&lock);
    const struct symbol *symbol = handle_map_find(&symbols, handle);
    const char *name = symbol && *symbol->name ? symbol->name : NULL;
    pthread_mutex_unlock(&lock);
    return name;
}

bool module_symbol_is_kernel(const void *handle)
{
    pthread_mutex_lock(&lock);
    const struct symbol *symbol = handle_map_find(&symbols, handle);
    bool is_kernel = symbol && symbol->is_kernel;
    pthread_mutex_unlock(&lock);
    return is_kernel;
}

struct trace_code module_code(const void *handle, uint32_t architecture)
{
    static int64_t all_ptx_ns;
    struct trace_code code = {.architecture = architecture};

    pthread_mutex_lock(&lock);
    const struct symbol *symbol = handle_map_find(&symbols, handle);
    if (symbol) {
        struct module *module = symbol->module;
        if (module->unread_image)
            module->print = image_fingerprint(module->unread_image, architecture);
        module->unread_image = NULL;
        code = fingerprint_code(&module->print, architecture);
        all_ptx_ns += code.flags & TRACE_CODE_FROM_PTX ? module->loading_ns : 0;
        module->loading_ns = 0;
    }
    int64_t ptx_ns = all_ptx_ns;
    pthread_mutex_unlock(&lock);
    if (code.flags & TRACE_CODE_FROM_PTX)
        recorder_fact(TRACE_WHOLE_RUN, FACT_PTX_NS, "%" PRId64, ptx_ns);
    return code;
}

void module_count_loading(const void *handle, int64_t duration_ns)
{
    if (!recorder_is_enabled(&cuda_source))
        return;
    pthread_mutex_lock(&lock);
    const struct symbol *symbol = handle_map_find(&symbols, handle);
    if (symbol)
        symbol->module->loading_ns += duration_ns;
    pthread_mutex_unlock(&lock);
}

/* Defines a hook that calls the driver and then, if that succeeded, notes the handle that it made.
 * The driver may compile PTX in any of these calls, so each counts as the module's loading. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FIRST(first, ...) first
#define AFTER(symbol, parameters, arguments, action)                    \
    EXPORT CUresult symbol parameters                                   \
    {                                                                   \
        int64_t began_ns = recorder_now_ns();                           \
        CUresult result = TIMED(COMPILE, symbol, CU(symbol) arguments); \
        int64_t loading_ns = recorder_now_ns() - began_ns;              \
        if (result == CUDA_SUCCESS) {                                   \
            (action);                                                   \
            module_count_loading(*FIRST arguments, loading_ns);         \
        }                                                               \
        return result;                                                  \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* cuBLAS gives the option with no values at all. */
static enum origin origin_by_options(const CUlibraryOption *options, void *const *values,
                                     unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if (options[i] == CU_LIBRARY_BINARY_IS_PRESERVED && (!values || values[i]))
            return FROM_LASTING_MEMORY;
    return FROM_MEMORY;
}

/* clang-format off */
AFTER(cuModuleLoad, (CUmodule *module, const char *path), (module, path),
      note_module(*module, path, FROM_FILE))
AFTER(cuModuleLoadData, (CUmodule *module, const void *image), (module, image),
      note_module(*module, image, FROM_MEMORY))
AFTER(cuModuleLoadFatBinary, (CUmodule *module, const void *image), (module, image),
      note_module(*module, image, FROM_MEMORY))
AFTER(cuModuleLoadDataEx,
      (CUmodule *module, const void *image, unsigned count, CUjit_option *options, void **values),
      (module, image, count, options, values),
      note_module(*module, image, FROM_MEMORY))
AFTER(cuLibraryLoadData,
      (CUlibrary *library, const void *image, CUjit_option *jit_options, void **jit_values,
       unsigned jit_count, CUlibraryOption *options, void **values, unsigned count),
      (library, image, jit_options, jit_values, jit_count, options, values, count),
      note_module(*library, image, origin_by_options(options, values, count)))
AFTER(cuLibraryLoadFromFile,
      (CUlibrary *library, const char *path, CUjit_option *jit_options, void **jit_values,
       unsigned jit_count, CUlibraryOption *options, void **values, unsigned count),
      (library, path, jit_options, jit_values, jit_count, options, values, count),
      note_module(*library, path, FROM_FILE))

AFTER(cuModuleGetFunction, (CUfunction *function, CUmodule module, const char *name),
      (function, module, name), note_function(module, *function, name))
AFTER(cuLibraryGetKernel, (CUkernel *kernel, CUlibrary library, const char *name),
      (kernel, library, name), note_symbol(library, *kernel, name, true))
AFTER(cuLibraryGetModule, (CUmodule *module, CUlibrary library), (module, library),
      note_symbol(library, *module, NULL, false))
/* clang-format on */

/* cuBLAS and cuDNN ask this before each launch, and only the first answer is news. */
__attribute__((hot)) EXPORT CUresult cuKernelGetFunction(CUfunction *function, CUkernel kernel)
{
    static struct timed_function timed = {.symbol = "cuKernelGetFunction",
                                          .kind = TRACE_ACTIVITY_COMPILE};
    int64_t began_ns = activity_begin();
    CUresult result = CU(cuKernelGetFunction)(function, kernel);

    if (result != CUDA_SUCCESS || !recorder_is_enabled(&cuda_source) ||
        handle_map_find(&kernels, *function) == kernel) {
        activity_cancel(began_ns);
        return result;
    }
    activity_end(&timed, began_ns);
    note_symbol(kernel, *function, NULL, false);
    module_count_loading(*function, began_ns ? activity_latest_end_ns() - began_ns : 0);
    handle_map_put(&kernels, *function, kernel);
    return result;
}

EXPORT CUresult cuModuleUnload(CUmodule module)
{
    struct symbol *own = unload_begin(module);
    return unload_end(own, TIMED(COMPILE, cuModuleUnload, CU(cuModuleUnload)(module)));
}

EXPORT CUresult cuLibraryUnload(CUlibrary library)
{
    struct symbol *own = unload_begin(library);
    return unload_end(own, TIMED(COMPILE, cuLibraryUnload, CU(cuLibraryUnload)(library)));
}
