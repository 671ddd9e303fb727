"""OpenCL programs on the machine's real runtime, which is PoCL in CI."""

import re
import sys

import pytest
import trace_format
from harness import LIBRARY, counts, record, report, run, traces
from opencl_checks import APP, TRANSFERS_APP, OpenCLChecks, record_endless
from recording import (
    FAKE,
    SPAN_RECORDER,
    SPAN_SLOW_CALL,
    TIMER_OPENCL,
    UNTIMED_BUDGET,
    only_trace,
    steps,
    timers_by_name,
)

PYOPENCL_SCRIPT = """
import numpy, pyopencl
context = pyopencl.create_some_context(interactive=False)
queue = pyopencl.CommandQueue(context)
program = pyopencl.Program(context, '''
    kernel void add(global int *x) { x[get_global_id(0)] += 1; }
    kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }''').build()
values = numpy.arange(64, dtype=numpy.int32)
buffer = pyopencl.Buffer(context, pyopencl.mem_flags.COPY_HOST_PTR, hostbuf=values)
for step in range(200):
    program.add(queue, values.shape, None, buffer)
    if step % 20 == 0:
        program.twice(queue, values.shape, None, buffer)
pyopencl.enqueue_copy(queue, values, buffer)
print(values.sum(), queue.properties)
"""


class TestOnTheRuntimeHere(OpenCLChecks):
    pass


def test_the_checks_call_every_hooked_transfer():
    def enqueues(path):
        return set(re.findall(r"clEnqueue\w+", run("nm", "-D", path).stdout))

    assert enqueues(LIBRARY) - enqueues(TRANSFERS_APP) == {"clEnqueueTask"}


def test_clpeak(tmp_path):
    def without_figures(done):
        return re.sub(r"[\d.]+ us", "", done.stdout + done.stderr)

    command = ["clpeak", "--kernel-latency"]
    # Each compiles afresh: on some CPUs the compiler warns, and a cached kernel does not.
    recorded = record(tmp_path, *command, env={"POCL_CACHE_DIR": tmp_path / "recorded"})
    alone = run(*command, env={"POCL_CACHE_DIR": tmp_path / "alone"})
    assert without_figures(recorded) == without_figures(alone)
    result = report(tmp_path)
    assert (result["launches"], result["untimed"], result["lost"]) == (20002, 0, 0)


def test_pyopencl(tmp_path):
    command = [sys.executable, "-c", PYOPENCL_SCRIPT]
    alone, recorded = run(*command), record(tmp_path, *command)
    assert recorded.stdout == alone.stdout and "kwatch" not in recorded.stderr
    assert counts(report(tmp_path)) == {"add": 200, "twice": 10}


def test_the_device_is_described(tmp_path):
    steps(tmp_path, "launch=1")
    facts = {f["key"]: f["value"] for f in only_trace(tmp_path)["facts"] if f["device"] == 0}
    assert facts["type"] in ("cpu", "gpu") and int(facts["sm_count"]) > 0
    assert facts["name"] and facts["opencl_platform"] and facts["opencl_driver"]


@pytest.mark.parametrize("use", ["endless", "endless_wait"])
def test_a_kernel_that_never_ends_is_named_and_blocks_nothing(tmp_path, use):
    assert timers_by_name(record_endless(tmp_path, use)) == {("tick", TIMER_OPENCL): 100}


def test_slow_calls_are_marked_but_not_each_when_all_are_slow(tmp_path):
    steps(tmp_path, "launch=1000", env=FAKE | {"FAKE_CALL_US": 200})
    trace = only_trace(tmp_path)
    slow = [span for span in trace["spans"] if span["kind"] == SPAN_SLOW_CALL]
    assert 16 <= len(slow) < 1000
    assert all(span["text"] == "tick" and span["duration"] >= 200_000 for span in slow)
    assert {span["time"] for span in slow} <= {launch["call"] for launch in trace["launches"]}


def test_the_time_that_starting_takes_is_marked_as_ours(tmp_path):
    steps(tmp_path, "launch=1", env=FAKE)
    trace = only_trace(tmp_path)
    (span,) = [span for span in trace["spans"] if span["kind"] == SPAN_RECORDER]
    assert span["time"] + span["duration"] == trace["launches"][0]["call"]


def test_a_budget_counts_every_launch_and_times_some(tmp_path):
    steps(tmp_path, "launch=30000", env=FAKE | {"KWATCH_BUDGET": "0.5%"})
    trace = only_trace(tmp_path)
    timers = timers_by_name(trace)
    assert timers.total() == 30000
    assert set(timers) == {("tick", TIMER_OPENCL), ("tick", UNTIMED_BUDGET)}
    assert {"device": -1, "key": "budget", "value": "0.5%"} in trace["facts"]


def test_a_trace_holds_no_arguments_data_source_command_line_or_environment(tmp_path):
    record(tmp_path, APP, "secrets", "--password=SECRET", env={"TOKEN": "SECRET", "USER": "SECRET"})
    (path,) = traces(tmp_path)
    content = b"".join(map(trace_format.content_of, trace_format.split(path.read_bytes())[1:]))
    assert b"public_name" in content and b"SECRET" not in content
