"""Stacks, from their capture on PoCL to the line that a finding shows."""

import os
import re
import shutil
import socket
import sys

import pytest
from evidence import PROGRAMS, PYTHONS, SOURCES, evidence, place
from harness import ROOT, kwatch, record, report, run

FLAGS = ["-O2", "-I", ROOT, "-DCL_TARGET_OPENCL_VERSION=300", "-Wl,--build-id"]


def build(folder, *flags, compiler="cc"):
    sources = [SOURCES / "sites.c", SOURCES / "queue.c"]
    run(
        compiler, *FLAGS, *flags, "-rdynamic", "-o", "app", *sources, "-lOpenCL", "-ldl", cwd=folder
    )
    return folder / "app"


def sites(folder, **options):
    return evidence(folder / "traces", cwd=options.pop("cwd", SOURCES), **options).sites


@pytest.fixture
def app(tmp_path):
    """Built with debug information, and recorded."""
    built = build(tmp_path, "-g")
    record(tmp_path / "traces", built)
    return built


INLINED = f"inlined_launch (tests/context/{place('sites.c', 'inlined')})"
BARE = r"app\+0x[0-9a-f]+( from \+0x[0-9a-f]+)*"


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("cc", ["-g"]),
        ("cc", ["-g", "-O0", "-no-pie"]),
        ("cc", ["-gdwarf-4", "-gz"]),
        ("cc", ["-g", "-gsplit-dwarf"]),
        ("clang", ["-g"]),
    ],
)
def test_a_launch_is_traced_to_its_line(tmp_path, compiler, flags):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    record(tmp_path / "traces", build(tmp_path, *flags, compiler=compiler))
    found = sites(tmp_path)
    assert found["inlined"] == INLINED
    assert found["deep"] == f"descend (tests/context/{place('sites.c', 'deep')})"


def test_a_stack_belongs_to_a_launch_and_has_a_bounded_depth(tmp_path, app):
    trace = evidence(tmp_path / "traces")
    assert {stack["call_ns"] for stack in trace.stacks} <= {x["call_ns"] for x in trace.launches}
    assert max(frame["depth"] for frame in trace.stack_frames) == 63
    assert not any("libkwatch" in frame["module"] for frame in trace.stack_frames)


def test_without_debug_information_the_function_and_offset_are_given(tmp_path, app):
    shutil.copy(app, tmp_path / "whole")
    run("strip", "--strip-debug", app)
    offset = re.fullmatch(r"main \(app\+(0x\w+)\)", sites(tmp_path)["inlined"])[1]
    assert place("sites.c", "inlined") in run("addr2line", "-e", tmp_path / "whole", offset).stdout


def test_a_stripped_function_does_not_get_a_neighbours_name(tmp_path, app):
    run("strip", app)
    assert re.fullmatch(BARE, sites(tmp_path)["deep"])


def test_a_separate_debug_file_is_found(tmp_path, app):
    (tmp_path / ".debug").mkdir()
    run("objcopy", "--only-keep-debug", app, tmp_path / ".debug/app.dbg")
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={tmp_path}/.debug/app.dbg", app)
    assert sites(tmp_path)["inlined"] == INLINED


def test_a_program_that_moved_is_found_in_the_current_folder(tmp_path, app):
    (tmp_path / "here").mkdir()
    app.rename(tmp_path / "here/app")
    assert place("sites.c", "inlined") in sites(tmp_path, cwd=tmp_path / "here")["inlined"]


@pytest.mark.parametrize("fate", ["rebuilt", "removed", "cut", "pipe"])
def test_only_the_very_file_that_ran_is_believed(tmp_path, app, fate):
    content = app.read_bytes()
    app.unlink()
    if fate == "rebuilt":
        build(tmp_path, "-g", "-O1")
    elif fate == "cut":
        app.write_bytes(content[:2000])
    elif fate == "pipe":
        os.mkfifo(app)
    assert re.fullmatch(BARE, sites(tmp_path)["inlined"])


def test_no_debug_server_is_asked(tmp_path, app):
    run("strip", app)
    with socket.create_server(("127.0.0.1", 0)) as server:
        sites(tmp_path, env={"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}"})
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_plugin_loaded_where_another_was_is_not_taken_for_it(tmp_path):
    for name, size in [("a.so", 256), ("b.so", 4096)]:
        flags = [*FLAGS, "-g", "-shared", "-fPIC", f"-DFRAME_BYTES={size}"]
        run("cc", *flags, "-o", tmp_path / name, SOURCES / "plugin.c")
    record(tmp_path / "traces", build(tmp_path, "-g"), "./a.so", "./b.so", cwd=tmp_path)
    trace = evidence(tmp_path / "traces", cwd=SOURCES)
    for kernel, plugin in [("plugin1", "a.so"), ("plugin2", "b.so")]:
        modules = [frame["module"] for frame in trace.stack_frames if frame["kernel"] == kernel]
        assert modules[:2] == [str(tmp_path / plugin), str(tmp_path / "app")]
        assert trace.sites[kernel] == f"plugin_launch (tests/context/{place('plugin.c', 'plugin')})"


PYOPENCL = """\
import pyopencl as cl
queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
work = cl.Program(queue.context, "kernel void work() {}").build().work
"""


def test_a_python_program_is_traced_to_its_own_line(tmp_path):
    script = tmp_path / "größe.py"
    script.write_text(PYOPENCL + "def step():\n    work(queue, (1,), None).wait()\nstep()\n")
    record(tmp_path / "traces", sys.executable, script)
    assert sites(tmp_path, cwd=tmp_path)["work"] == "größe.py:5"


def test_a_python_line_is_found_under_many_frames_of_a_package(tmp_path):
    (tmp_path / "site-packages").mkdir()
    (tmp_path / "site-packages/framework.py").write_text(
        PYOPENCL + "def descend(depth):\n"
        "    return descend(depth - 1) if depth else work(queue, (1,), None).wait()\n"
    )
    (tmp_path / "own.py").write_text("import framework\nframework.descend(200)\n")
    env = {"PYTHONPATH": tmp_path / "site-packages"}
    record(tmp_path / "traces", sys.executable, tmp_path / "own.py", env=env)
    assert sites(tmp_path, cwd=tmp_path)["work"] == "own.py:2"


NEWLINE = "\n"
# Long lines, far jumps and loops give each form of entry that a table of lines has.
WINDING_PROGRAM = f"""\
import ctypes, threading
plugin = ctypes.CDLL("{PROGRAMS}/libplugin.so")
plugin.queue_kernel.restype = ctypes.c_void_p
plugin.queue_open(b"top far back threaded")
def kernel(name): return ctypes.c_void_p(plugin.queue_kernel(name))
plugin.plugin_launch(kernel(b"top"))
def wind(n):
    try:
        total = {" + ".join(["n"] * 200)}
    finally:
        n += 1
    {NEWLINE * 5000}
    plugin.plugin_launch(kernel(b"far"))
    plugin.plugin_launch(  # back
        {NEWLINE * 300}
        kernel(b"back"))
wind(1)
def work(): plugin.plugin_launch(kernel(b"threaded"))
threading.Thread(target=work).start()
"""


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("name", ["plain.py", "größe.py", "训练.py", "🚀.py"])
def test_each_python_release_gives_its_lines(tmp_path, python, name):
    (tmp_path / name).write_text(WINDING_PROGRAM)
    record(tmp_path / "traces", python, tmp_path / name, env={"PYTHONUTF8": 1})
    frames = [f for f in evidence(tmp_path / "traces").stack_frames if f["kernel"]]
    found = {f["kernel"]: f["offset"] for f in frames if f["module"] == str(tmp_path / name)}
    assert found == {"top": 6, "far": 5013, "back": 5014, "threaded": 5318}


def test_stacks_are_few_in_a_long_run(tmp_path):
    record(tmp_path, PROGRAMS / "host_work", "steady", 1000)
    trace = evidence(tmp_path)
    assert len(trace.launches) > 20
    assert 1 <= sum(not stack["stall_ns"] for stack in trace.stacks) <= 10


@pytest.mark.parametrize("how", ["computing", "blocked", "starved"])
def test_a_host_finding_says_what_the_thread_did_and_where(tmp_path, how):
    share_on_core = float(record(tmp_path, PROGRAMS / "host_work", how).stdout.split()[1])
    # On a loaded machine, a thread that wants to compute really is starved as well.
    expected = "computing|starved" if how == "computing" and share_on_core < 0.8 else how
    # Only a thread that sleeps shows its machine frames.
    site = place("host_work.c", "sleep" if how == "blocked" else "resume")
    findings = report(tmp_path, cwd=SOURCES)["findings"]
    finding = next(each for each in findings if site in (each["call_site"] or ""))
    assert (finding["cause"], finding["metric"]) == ("host", "gap")
    assert re.search(expected, finding["headline"])
    assert site in kwatch("report", "--all", tmp_path, cwd=SOURCES).stdout


def test_a_library_with_thread_local_storage_may_be_half_loaded(tmp_path):
    libraries = PROGRAMS / "libplugin.so", PROGRAMS / "libslow_tls.so"
    done = record(tmp_path, sys.executable, SOURCES / "loads_tls.py", *libraries, cwd=tmp_path)
    assert done.stdout == "loaded\n"


def test_the_apps_reused_descriptors_are_left_alone(tmp_path):
    (tmp_path / "mine").write_text("x" * 1000)
    record(tmp_path / "traces", PROGRAMS / "host_work", "descriptors", tmp_path / "mine")
    assert (tmp_path / "mine").read_text() == "x" * 1000
    trace = evidence(tmp_path / "traces")
    assert any(stack["stall_ns"] for stack in trace.stacks)
    assert len(trace.host_samples) > 10


def test_a_child_forked_at_any_moment_can_use_the_loader(tmp_path):
    record(tmp_path, PROGRAMS / "host_work", "fork", timeout=60)
    assert evidence(tmp_path).stacks
