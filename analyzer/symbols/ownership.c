#include "analyzer/symbols/ownership.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

/* The lists are of shell patterns, and end with NULL. */

static const char *const runtime_modules[] = {
    "ld-linux*",    "libc.so*",    "libc++*",   "libc-2.*",    "libcuda.so*", "libcudart*",
    "libcupti*",    "libffi*",     "libgomp*",  "libiomp*",    "libkwatch*",  "libnvidia-*",
    "libomp.so*",   "libOpenCL*",  "libpocl*",  "libpthread*", "libpython*",  "libstdc++*",
    "lib[at]san.*", "python[23]*", "_ctypes.*", "libamdocl*",  "libigdrcl*",  NULL,
};

static const char *const library_modules[] = {
    "libc10*",      "libclblast*",     "libclBLAS*",     "libclFFT*",    "libcublas*",
    "libcudnn*",    "libcufft*",       "libcurand*",     "libcusolver*", "libcusparse*",
    "libcutensor*", "libnccl*",        "libnpp*",        "libnvinfer*",  "libnvjpeg*",
    "libnvshmem*",  "libonnxruntime*", "libtensorflow*", "libtorch*",    "__triton_launcher*",
    NULL,
};

static const char *const installed_paths[] = {"*/site-packages/*", "*/dist-packages/*", NULL};

static const char *const framework_paths[] = {
    "*-packages/cuda/*",   "*-packages/cupy*",        "*-packages/jax*",      "*-packages/numba*",
    "*-packages/pycuda/*", "*-packages/pyopencl/*",   "*-packages/pytools/*", "*-packages/torch/*",
    "*-packages/triton/*", "*-packages/tensorflow/*", "*/torchinductor_*",    NULL,
};

/* The standard library, and code that was made from a string. */
static const char *const interpreter_paths[] = {"*/lib/python3*", "*/lib64/python3*", "<*", NULL};

static const char *const cuda_launch_functions[] = {
    "*__device_stub_*", "__cuda*",     "cudaLaunch*", "* cudaLaunch*", "cudaGraphLaunch*",
    "cudaMemcpy*",      "cudaMemset*", "cudart::*",   "libcudart_*",   NULL,
};

/* The rest of a CUDA runtime that is linked into the app, as far as it makes timed calls. */
static const char *const cuda_runtime_functions[] = {
    "cudaDevice*",  "cudaEvent*",  "cudaFree*",    "cudaGraph*",  "cudaHost*",
    "cudaLibrary*", "cudaMalloc*", "cudaMemPool*", "cudaStream*", NULL,
};

static const char *const library_scopes[] = {
    "boost::compute::", "cl::", "cub::", "cuda::", "cutlass::", "std::", "thrust::", NULL,
};

static const char *const library_headers[] = {
    "/usr/include/*",
    "*/include/c++/*",
    "*/include/CL/*",
    "*/include/cccl/*",
    "*/include/crt/*",
    "*/include/cub/*",
    "*/include/cuda*",
    "*/include/cutlass/*",
    "*/include/thrust/*",
    "*.cudafe1.stub.c",
    NULL,
};

static bool matches(const char *text, const char *const *patterns)
{
    for (; text && *patterns; patterns++)
        if (fnmatch(*patterns, text, 0) == 0)
            return true;
    return false;
}

enum owner owner_of_module(const char *path)
{
    if (matches(basename(path), runtime_modules))
        return OWNER_RUNTIME;
    if (matches(basename(path), library_modules) || matches(path, installed_paths))
        return OWNER_LIBRARY;
    return OWNER_APP;
}

enum owner owner_of_python_file(const char *path)
{
    if (matches(path, framework_paths))
        return OWNER_LIBRARY;
    if (matches(path, installed_paths))
        return OWNER_PACKAGE;
    return matches(path, interpreter_paths) ? OWNER_RUNTIME : OWNER_APP;
}

struct name_parts {
    const char *scoped; /* after the return type */
    const char *base;
    size_t base_length;
};

/* Of "void a::b<int>::run<float>(int)": "a::b<int>::run..." and "run". */
static struct name_parts split_name(const char *name)
{
    static const char anonymous[] = "(anonymous namespace)";
    struct name_parts parts = {name, name, 0};
    int depth = 0;

    for (const char *at = name; *at; at++) {
        if (strncmp(at, anonymous, strlen(anonymous)) == 0)
            at += strlen(anonymous) - 1;
        else if (*at == '<' || *at == '>')
            depth += *at == '<' ? 1 : -1;
        else if (depth == 0 && *at == '(')
            break;
        else if (depth == 0 && (*at == ' ' || *at == ':'))
            parts = (struct name_parts){*at == ' ' ? at + 1 : parts.scoped, at + 1, 0};
    }
    while (isalnum((unsigned char)parts.base[parts.base_length]) ||
           parts.base[parts.base_length] == '_')
        parts.base_length++;
    return parts;
}

bool have_same_base_name(const char *first, const char *second)
{
    struct name_parts a = split_name(first), b = split_name(second);

    return a.base_length == b.base_length && memcmp(a.base, b.base, a.base_length) == 0;
}

bool is_cuda_launch_code(const char *function)
{
    return matches(function, cuda_launch_functions);
}

enum owner owner_of_code(const char *function, const char *file)
{
    const char *scoped = function ? split_name(function).scoped : "";

    if (is_cuda_launch_code(function) || matches(scoped, cuda_runtime_functions) ||
        strcmp(scoped, "_start") == 0)
        return OWNER_RUNTIME;
    for (const char *const *scope = library_scopes; *scope; scope++)
        if (strncmp(scoped, *scope, strlen(*scope)) == 0)
            return OWNER_LIBRARY;
    return matches(file, library_headers) ? OWNER_LIBRARY : OWNER_APP;
}
