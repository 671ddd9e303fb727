/* The hashes are taken as programs are made. Asking later would not do: a linked program has no
 * source, and asking PoCL for a binary makes it compile every kernel. */
#include "preload/opencl/programs.h"

#include "preload/opencl/timer.h"
#include "preload/recorder/activity.h"
#include "preload/recorder/handle_map.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* It is never freed, and serves again when its handle does. */
struct program {
    _Atomic uint64_t text_hash;    /* of what it was made from */
    _Atomic uint64_t headers_hash; /* of those given to clCompileProgram */
    _Atomic uint64_t options_hash;
    _Atomic uint32_t flags; /* enum trace_code_flag */
    _Atomic bool is_binary;
};

static struct handle_map programs = HANDLE_MAP_INIT;

static struct program *find(cl_program handle)
{
    return handle && opencl_is_recorded() ? handle_map_find(&programs, handle) : NULL;
}

struct trace_code opencl_program_code(cl_program handle)
{
    const struct program *program = find(handle);
    if (!program)
        return (struct trace_code){0};
    return (struct trace_code){
        .hash = program->text_hash + program->headers_hash,
        .options_hash = program->is_binary ? 0 : program->options_hash,
        .flags = program->flags,
    };
}

static uint64_t hash_on(uint64_t hash, const void *bytes, size_t size)
{
    return XXH3_64bits_withSeed(bytes, size, hash);
}

static uint64_t hash_options(uint64_t hash, const char *options)
{
    return hash_on(hash, options ? options : "", options ? strlen(options) : 0);
}

static void note_options(struct program *program, const char *options)
{
    program->options_hash = hash_options(0, options);
    if (options && (strstr(options, "-cl-opt-disable") || strstr(options, "-O0")))
        program->flags = TRACE_CODE_DEBUG;
    else if (!program->is_binary)
        program->flags = TRACE_CODE_OPTIMIZED;
}

static cl_program remember(cl_program handle, struct trace_code code, bool is_binary)
{
    if (!handle || !opencl_is_recorded())
        return handle;
    int saved_errno = errno;
    struct program *program = find(handle);
    if (!program && (program = malloc(sizeof *program)) &&
        !handle_map_put(&programs, handle, program)) {
        free(program);
        program = NULL;
    }
    if (program) {
        program->text_hash = code.hash;
        program->headers_hash = 0;
        program->options_hash = code.options_hash;
        program->flags = code.flags;
        program->is_binary = is_binary;
    }
    errno = saved_errno;
    return handle;
}

EXPORT cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                            const size_t *lengths, cl_int *errcode_ret)
{
    cl_program handle =
        CL_MAKE(clCreateProgramWithSource)(context, count, strings, lengths, errcode_ret);
    struct trace_code code = {0};
    for (cl_uint i = 0; handle && i < count; i++)
        code.hash =
            hash_on(code.hash, strings[i], lengths && lengths[i] ? lengths[i] : strlen(strings[i]));
    return remember(handle, code, false);
}

EXPORT cl_program clCreateProgramWithIL(cl_context context, const void *il, size_t length,
                                        cl_int *errcode_ret)
{
    cl_program handle = TIMED(COMPILE, clCreateProgramWithIL,
                              CL_MAKE(clCreateProgramWithIL)(context, il, length, errcode_ret));
    return remember(handle, (struct trace_code){.hash = handle ? hash_on(0, il, length) : 0},
                    false);
}

EXPORT cl_program clCreateProgramWithBinary(cl_context context, cl_uint num_devices,
                                            const cl_device_id *device_list, const size_t *lengths,
                                            const unsigned char **binaries, cl_int *binary_status,
                                            cl_int *errcode_ret)
{
    cl_program handle =
        TIMED(COMPILE, clCreateProgramWithBinary,
              CL_MAKE(clCreateProgramWithBinary)(context, num_devices, device_list, lengths,
                                                 binaries, binary_status, errcode_ret));
    struct trace_code code = {0};
    for (cl_uint i = 0; handle && i < num_devices; i++)
        if (binaries[i])
            code.hash = hash_on(code.hash, binaries[i], lengths[i]);
    return remember(handle, code, true);
}

EXPORT cl_program clCreateProgramWithBuiltInKernels(cl_context context, cl_uint num_devices,
                                                    const cl_device_id *device_list,
                                                    const char *kernel_names, cl_int *errcode_ret)
{
    return remember(CL_MAKE(clCreateProgramWithBuiltInKernels)(context, num_devices, device_list,
                                                               kernel_names, errcode_ret),
                    (struct trace_code){0}, true);
}

typedef void(CL_CALLBACK *build_callback)(cl_program program, void *user_data);

/* Options are noted first, since the callback may already launch. */
EXPORT cl_int clBuildProgram(cl_program handle, cl_uint num_devices,
                             const cl_device_id *device_list, const char *options,
                             build_callback pfn_notify, void *user_data)
{
    struct program *program = find(handle);
    if (program)
        note_options(program, options);
    return TIMED(
        COMPILE, clBuildProgram,
        CL(clBuildProgram)(handle, num_devices, device_list, options, pfn_notify, user_data));
}

EXPORT cl_int clCompileProgram(cl_program handle, cl_uint num_devices,
                               const cl_device_id *device_list, const char *options,
                               cl_uint num_input_headers, const cl_program *input_headers,
                               const char **header_include_names, build_callback pfn_notify,
                               void *user_data)
{
    struct program *program = find(handle);
    if (program) {
        uint64_t hash = 0;
        for (cl_uint i = 0; input_headers && i < num_input_headers; i++)
            hash += opencl_program_code(input_headers[i]).hash;
        program->headers_hash = hash;
        note_options(program, options);
    }
    return TIMED(COMPILE, clCompileProgram,
                 CL(clCompileProgram)(handle, num_devices, device_list, options, num_input_headers,
                                      input_headers, header_include_names, pfn_notify, user_data));
}

EXPORT cl_program clLinkProgram(cl_context context, cl_uint num_devices,
                                const cl_device_id *device_list, const char *options,
                                cl_uint num_input_programs, const cl_program *input_programs,
                                build_callback pfn_notify, void *user_data, cl_int *errcode_ret)
{
    struct trace_code code = {0};
    bool has_binary = false;
    for (cl_uint i = 0; input_programs && i < num_input_programs; i++) {
        struct trace_code input = opencl_program_code(input_programs[i]);
        code.hash += input.hash;
        code.options_hash += input.options_hash;
        code.flags = code.flags == TRACE_CODE_DEBUG ? code.flags : input.flags;
        has_binary |= !input.options_hash;
    }
    code.options_hash = hash_options(code.options_hash, options);
    return remember(
        TIMED(COMPILE, clLinkProgram,
              CL_MAKE(clLinkProgram)(context, num_devices, device_list, options, num_input_programs,
                                     input_programs, pfn_notify, user_data, errcode_ret)),
        code, has_binary);
}
