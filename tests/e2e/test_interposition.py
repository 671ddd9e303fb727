"""The library among a process's other libraries."""

import re
from pathlib import Path

import pytest
from harness import LIBRARY, record, run, traces
from recording import FAKE, PROGRAMS, preloading, steps, timed_counts

PLUGIN = PROGRAMS / "libplugin.so"
NEIGHBOUR = PROGRAMS / "libneighbour.so"

LIBC_EXPORTS = """_Exit _exit daemon dlsym execl execle execlp execv execve execveat execvp execvpe
    fexecve getenv"""
OPENCL_EXPORTS = """BuildProgram CompileProgram CreateBuffer CreateBufferWithProperties
    CreateCommandQueue CreateCommandQueueWithProperties CreateImage CreateImage2D CreateImage3D
    CreateImageWithProperties CreateProgramWithBinary CreateProgramWithBuiltInKernels
    CreateProgramWithIL CreateProgramWithSource EnqueueCopyBuffer EnqueueCopyBufferRect
    EnqueueCopyBufferToImage EnqueueCopyImage EnqueueCopyImageToBuffer EnqueueFillBuffer
    EnqueueFillImage EnqueueMapBuffer EnqueueMapImage EnqueueMigrateMemObjects EnqueueNDRangeKernel
    EnqueueReadBuffer EnqueueReadBufferRect EnqueueReadImage EnqueueSVMMap EnqueueSVMMemFill
    EnqueueSVMMemcpy EnqueueSVMMigrateMem EnqueueSVMUnmap EnqueueTask EnqueueUnmapMemObject
    EnqueueWriteBuffer EnqueueWriteBufferRect EnqueueWriteImage Finish GetCommandQueueInfo
    GetEventProfilingInfo GetExtensionFunctionAddressForPlatform LinkProgram ReleaseCommandQueue
    ReleaseKernel ReleaseMemObject RetainCommandQueue SVMAlloc SVMFree SetCommandQueueProperty
    SetKernelArg WaitForEvents"""


def symbols(option):
    return set(run("nm", "-D", "--format=just-symbols", option, LIBRARY).stdout.split())


def installed(name):
    path = Path(run("gcc", f"-print-file-name={name}").stdout.strip())
    if not path.is_absolute():
        pytest.skip(f"{name} is not installed")
    return path


def test_the_exports_are_these_and_no_others():
    not_cuda = {name for name in symbols("--defined-only") if not re.match("cu(pti)?[A-Z]", name)}
    opencl = {f"cl{name}" for name in OPENCL_EXPORTS.split()}
    assert not_cuda == {*LIBC_EXPORTS.split(), *opencl, "InitializeInjectionNvtx2"}


def test_it_needs_only_libc():
    needed = re.findall(r"NEEDED.*\[(.*?)\.so", run("readelf", "-d", LIBRARY).stdout)
    assert {name for name in needed if not name.startswith("ld-")} <= {
        "libc",
        "libdl",
        "libpthread",
    }
    foreign = {name for name in symbols("--undefined-only") if "@GLIBC_" not in name}
    assert all(name.startswith(("_ITM_", "__gmon_")) for name in foreign)


@pytest.mark.parametrize("runtime", [{}, FAKE], ids=["real", "fake"])
def test_dlsym_answers_as_it_would_and_its_functions_are_recorded(tmp_path, runtime):
    command = [PROGRAMS / "lookup", PROGRAMS / "libapp.so"]
    assert record(tmp_path, *command, env=runtime).stdout == run(*command, env=runtime).stdout
    assert timed_counts(tmp_path) == [10]


@pytest.mark.parametrize("order", [(LIBRARY, NEIGHBOUR), (NEIGHBOUR, LIBRARY)], ids=["us", "them"])
def test_another_interposer_with_its_own_zstd_works_whichever_is_first(tmp_path, order):
    done = steps(tmp_path, "launch=10", env=preloading(*order))
    assert done.stdout == "10 launches, 1 finishes seen\n"
    assert timed_counts(tmp_path) == [10]


@pytest.mark.parametrize("is_first", [True, False], ids=["first", "second"])
@pytest.mark.parametrize("name", ["libjemalloc.so.2", "libasan.so"])
def test_another_allocator_works(tmp_path, name, is_first):
    order = (installed(name), LIBRARY) if is_first else (LIBRARY, installed(name))
    options = {"ASAN_OPTIONS": "detect_leaks=0:verify_asan_link_order=0"}
    words = "eight_threads=100 fork_often=6 launch=200"
    assert steps(tmp_path, words, env=FAKE | preloading(*order) | options).stderr == ""
    assert timed_counts(tmp_path) == [1000]


def test_launches_from_a_constructor_before_ours_and_a_destructor_after(tmp_path):
    steps(tmp_path, "launch=10", env=preloading(LIBRARY, PLUGIN))
    assert timed_counts(tmp_path) == [15]


@pytest.mark.parametrize("words", ["dlclose", "dlclose dlopen={} dlclose", ""])
def test_launches_from_a_plugin_as_it_is_opened_and_closed(tmp_path, words):
    # PoCL itself hangs here: its threads need the loader's lock.
    steps(tmp_path, f"dlopen={PLUGIN} {words.format(PLUGIN)}", env=FAKE)
    assert timed_counts(tmp_path) == [10 if "dlopen" in words else 5]


def test_a_plugin_that_brings_its_own_opencl_still_reaches_it(tmp_path):
    script = f"import ctypes; ctypes.CDLL('{PROGRAMS}/libbundled.so')"
    record(tmp_path, "/usr/bin/python3", "-c", script)
    assert timed_counts(tmp_path) == [5]


def test_exceptions_and_pthread_exit_unwind_in_a_dlopened_library(tmp_path):
    done = steps(tmp_path, f"launch=1 dlopen={PROGRAMS}/libunwinding.so call=unwind", env=FAKE)
    assert done.stdout == "unwound\ncaught\nunwound\n"
    assert timed_counts(tmp_path) == [3]


def test_errno_and_dlerror_are_untouched(tmp_path):
    steps(tmp_path, "check_errno=200", env=FAKE)
    assert timed_counts(tmp_path) == [200]


def test_no_signal_is_taken_and_no_handler_installed(tmp_path):
    steps(tmp_path, "launch=1 check_signals", env=FAKE)


def test_a_process_that_launches_nothing_gets_no_file_and_no_thread(tmp_path):
    done = steps(tmp_path, "open show=Threads", env=FAKE | {"KWATCH_TIMER": "wrong"})
    assert (done.stdout, done.stderr, traces(tmp_path)) == ("1\n", "", [])
