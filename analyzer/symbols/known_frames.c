#include "analyzer/symbols/known_frames.h"

#include "analyzer/base/memory.h"

#include <string.h>

static const struct tool DATA_LOADER = {.purpose = PURPOSE_INPUT,
                                        .name = "PyTorch's DataLoader",
                                        .advice =
                                            "give it more workers (num_workers, prefetch_factor, "
                                            "persistent_workers=True), or make each "
                                            "sample cheaper to read and decode."};
static const struct tool DATASETS = {
    .purpose = PURPOSE_INPUT,
    .name = "a Hugging Face dataset",
    .advice = "read it through a DataLoader with workers, or prepare it ahead with map()."};
static const struct tool TF_DATA = {.purpose = PURPOSE_INPUT,
                                    .name = "tf.data",
                                    .advice =
                                        "add prefetch(), and num_parallel_calls to its map()."};
static const struct tool DALI = {.purpose = PURPOSE_INPUT,
                                 .name = "DALI",
                                 .advice = "raise its num_threads and prefetch_queue_depth."};

static const struct tool TORCH_COMPILE = {.purpose = PURPOSE_COMPILE,
                                          .name = "torch.compile",
                                          .advice =
                                              "TORCH_LOGS=recompiles says why it compiles; if "
                                              "sizes vary, pass dynamic=True or pad them to a "
                                              "few."};
static const struct tool JAX = {.purpose = PURPOSE_COMPILE,
                                .name = "JAX's compiler",
                                .advice = "JAX_LOG_COMPILES=1 says what it compiles; pad inputs to "
                                          "a few shapes, and call jit() once, "
                                          "outside the loop."};
static const struct tool TRITON = {
    .purpose = PURPOSE_COMPILE,
    .name = "Triton's compiler",
    .advice =
        "pass values that vary as plain arguments, not as constexpr or autotune keys, and keep "
        "TRITON_CACHE_DIR between runs."};
static const struct tool TF_FUNCTION = {
    .purpose = PURPOSE_COMPILE,
    .name = "TensorFlow's tracing",
    .advice = "give tf.function an input_signature, or reduce_retracing=True."};
static const struct tool KERNEL_COMPILER = {
    .purpose = PURPOSE_COMPILE,
    .name = "a kernel compiler",
    .advice = "build each kernel once, outside the loop, and pass what varies as an argument."};

static const struct tool TORCH_SAVE = {.purpose = PURPOSE_OTHER,
                                       .reason = "the program saves a checkpoint",
                                       .name = "PyTorch's checkpointing",
                                       .advice =
                                           "save less often, or from a copy on another thread, as "
                                           "torch.distributed.checkpoint.async_save "
                                           "does."};

static const struct tool IMPORTS = {.purpose = PURPOSE_OTHER,
                                    .reason = "Python imports modules",
                                    .name = "an import",
                                    .advice = "import it before the work that is timed."};

/* Files that also wrap each call of the compiled code, as torch/_inductor/compile_fx.py and
 * triton/compiler/compiler.py do, must not be listed. */
static const struct known_frame KNOWN_FRAMES[] = {
    {"/torch/utils/data/", &DATA_LOADER},
    {"/datasets/iterable_dataset.py", &DATASETS},
    {"/datasets/arrow_dataset.py", &DATASETS},
    {"/tensorflow/python/data/", &TF_DATA},
    {"/nvidia/dali/", &DALI},
    {"/torch/_dynamo/convert_frame.py", &TORCH_COMPILE},
    {"/torch/_inductor/async_compile.py", &TORCH_COMPILE},
    {"/torch/_inductor/codecache.py", &TORCH_COMPILE},
    {"/torch/_inductor/fx_passes/", &TORCH_COMPILE},
    {"/torch/_inductor/graph.py", &TORCH_COMPILE},
    {"/torch/_inductor/runtime/benchmarking.py", &TORCH_COMPILE},
    {"/jax/_src/compiler.py", &JAX},
    {"/jax/_src/interpreters/mlir.py", &JAX},
    {"/jax/_src/interpreters/partial_eval.py", &JAX},
    {"/triton/backends/nvidia/compiler.py", &TRITON},
    {"/triton/compiler/code_generator.py", &TRITON},
    {"/triton/runtime/build.py", &TRITON},
    {"/tensorflow/python/framework/func_graph.py", &TF_FUNCTION},
    {"/cupy/cuda/compiler.py", &KERNEL_COMPILER},
    {"/numba/cuda/compiler.py", &KERNEL_COMPILER},
    {"/pycuda/compiler.py", &KERNEL_COMPILER},
    {"/pyopencl/cache.py", &KERNEL_COMPILER},
    {"/torch/_dynamo/__init__.py", &IMPORTS}, /* which every optimizer sets off */
    {"/torch/serialization.py", &TORCH_SAVE},
};

const struct known_frame *known_frame_of(const char *python_file)
{
    for (size_t i = 0; i < COUNT_OF(KNOWN_FRAMES); i++)
        if (strstr(python_file, KNOWN_FRAMES[i].path))
            return &KNOWN_FRAMES[i];
    return NULL;
}
