"""Calls that block or are slow, on PoCL: from their rows to the line that a report blames."""

import sys

import pytest
from evidence import evidence
from harness import ROOT, record, report, traces
from recording import LOOP, loop_line

SYNC, COPY, ALLOCATION, COMPILE = range(4)

PYOPENCL = """\
import pyopencl as cl
queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
source = "kernel void work() {}"
work = cl.Program(queue.context, source).build().work
for step in range(120):
    if step >= 80:
        cl.Program(queue.context, source).build()
    work(queue, (1,), None)
    queue.finish()
"""


@pytest.mark.parametrize(
    "fault, kind, function, at_start_up",
    [
        ("build", COMPILE, "clBuildProgram", 2),
        ("allocate", ALLOCATION, "clCreateBuffer", 1),
        ("read", COPY, "clEnqueueReadBuffer", 0),
    ],
)
def test_calls_are_counted_and_timed_and_some_have_their_line(
    tmp_path, fault, kind, function, at_start_up
):
    calls, spent_ns = map(int, record(tmp_path, LOOP, fault, 40).stdout.split())
    trace = evidence(tmp_path, cwd=ROOT)
    rows = [row for row in trace.activities if (row["kind"], row["name"]) == (kind, function)]
    later = [row for row in rows if row["time_ns"] > trace.launches[0]["call_ns"]]

    assert sum(row["count"] for row in rows) == calls + at_start_up
    assert sum(row["count"] for row in later) == calls
    assert 0 < sum(row["busy_ns"] for row in later) <= spent_ns * 1.01
    assert fault != "build" or sum(row["busy_ns"] for row in later) > spent_ns / 2
    lines = [trace.lines[row["stack_ns"]] for row in later if row["stack_ns"]]
    assert lines and all(loop_line(fault) in line for line in lines)
    waits = [row for row in trace.activities if (row["kind"], row["name"]) == (SYNC, "clFinish")]
    assert sum(row["count"] for row in waits) == 40


def test_short_calls_are_summed_over_some_milliseconds(tmp_path):
    record(tmp_path, LOOP, "allocate", 400, 0)
    rows = [row for row in evidence(tmp_path).activities if row["name"] == "clReleaseMemObject"]
    assert sum(row["count"] for row in rows) == 40_000 and len(rows) < 1000
    assert all(row["duration_ns"] <= 20e6 or row["count"] == 1 for row in rows)


def test_they_start_no_trace(tmp_path):
    record(tmp_path, LOOP, "none", 0)
    assert traces(tmp_path) == []


def compile_site(folder, cwd):
    """On a busy machine, the thread can also be starved at some other time."""
    findings = report(folder, cwd=cwd)["findings"]
    return next(each["call_site"] for each in findings if each["detail"] == "compile")


def test_a_build_in_a_loop_of_c_is_blamed_with_its_line(tmp_path):
    record(tmp_path, LOOP, "build", 120, 80)
    assert loop_line("build") in compile_site(tmp_path, ROOT)


def test_a_build_in_a_loop_of_pyopencl_is_blamed_with_its_line(tmp_path):
    (tmp_path / "solver.py").write_text(PYOPENCL)
    record(tmp_path, sys.executable, tmp_path / "solver.py", env={"PYOPENCL_NO_CACHE": 1})
    assert compile_site(tmp_path, tmp_path) == "solver.py:7"
