#include "analyzer/symbols/known_frames.h"

#include "analyzer/base/memory.h"

#include <string.h>

static const struct tool DATA_LOADER = {
    PURPOSE_INPUT, "PyTorch's DataLoader",
    "give it more workers (num_workers, prefetch_factor, persistent_workers=True), or make each "
    "sample cheaper to read and decode."};
static const struct tool DATASETS = {
    PURPOSE_INPUT, "a Hugging Face dataset",
    "read it through a DataLoader with workers, or prepare it ahead with map()."};
static const struct tool TF_DATA = {PURPOSE_INPUT, "tf.data",
                                    "add prefetch(), and num_parallel_calls to its map()."};
static const struct tool DALI = {PURPOSE_INPUT, "DALI",
                                 "raise its num_threads and prefetch_queue_depth."};

static const struct tool TORCH_COMPILE = {
    PURPOSE_COMPILE, "torch.compile",
    "TORCH_LOGS=recompiles says why it compiles; if sizes vary, pass dynamic=True or pad them to a "
    "few."};
static const struct tool JAX = {
    PURPOSE_COMPILE, "JAX's compiler",
    "JAX_LOG_COMPILES=1 says what it compiles; pad inputs to a few shapes, and call jit() once, "
    "outside the loop."};
static const struct tool TRITON = {
    PURPOSE_COMPILE, "Triton's compiler",
    "pass values that vary as plain arguments, not as constexpr or autotune keys, and keep "
    "TRITON_CACHE_DIR between runs."};
static const struct tool TF_FUNCTION = {
    PURPOSE_COMPILE, "TensorFlow's tracing",
    "give tf.function an input_signature, or reduce_retracing=True."};
static const struct tool KERNEL_COMPILER = {
    PURPOSE_COMPILE, "a kernel compiler",
    "build each kernel once, outside the loop, and pass what varies as an argument."};

static const struct tool TORCH_SAVE = {
    PURPOSE_CHECKPOINT, "PyTorch's checkpointing",
    "save less often, or from a copy on another thread, as torch.distributed.checkpoint.async_save "
    "does."};

static const struct tool IMPORTS = {PURPOSE_IMPORT, "an import",
                                    "import it before the work that is timed."};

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
