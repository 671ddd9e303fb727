"""What must hold on any OpenCL runtime. tests/e2e runs these on PoCL, and tests/gpu on NVIDIA's."""

from itertools import pairwise

import pytest
from harness import LIBRARY, counts, kwatch, record, report, run, traces
from recording import (
    COPY,
    FILL,
    KERNEL,
    PROGRAMS,
    SPAN_STILL_RUNNING,
    TIMER_OPENCL,
    UNTIMED_UNFINISHED,
    only_trace,
    preloading,
    running,
    steps,
    timers_by_name,
    wait_until,
)

APP = PROGRAMS / "opencl_app"
UNORDERED = 2
CALL_ERROR_NS = 500  # what docs/recording.md promises of a call time

TRANSFERS_APP = PROGRAMS / "opencl_transfers"
LACKING = 77
# The names and bytes of each group of tests/recorder/opencl_transfers.c.
TRANSFERS = {
    "buffers": [
        ("HtoD", 3000),
        ("DtoD", 2048),
        ("fill", 6),
        ("DtoH", 1024),
        ("map", 512),
        ("unmap", 0),
    ],
    "rectangles": [("HtoD", 16 * 4 * 3), ("DtoD", 12 * 5 * 2), ("DtoH", 10 * 7 * 2)],
    "images": [
        ("HtoD", 4 * 12 * 5 * 3),
        ("DtoD", 4 * 10 * 6 * 2),
        ("fill", 4 * 5 * 3 * 2),
        ("DtoH", 4 * 14 * 7 * 3),
        ("DtoD", 4 * 9 * 4 * 2),
        ("DtoD", 16 * 7 * 3),
        ("map", 16 * 8 * 2),
        ("unmap", 0),
    ],
    "migration": [("migrate", 4096 + 100), ("migrate", 100), ("migrate", 0), ("DtoH", 100)],
    "svm": [("copy", 3000), ("fill", 24), ("copy", 2000), ("map", 512), ("unmap", 0)],
    "svm_migration": [("copy", 4096), ("migrate", 1280), *3 * [("migrate", 0)], ("copy", 4096)],
    "intel": [("copy", 3000), ("fill", 24), ("fill", 40), ("migrate", 1024), ("copy", 2000)],
    "arm": [("copy", 3000), ("fill", 24), ("map", 512), ("unmap", 0)],
}
EXTENSIONS = PROGRAMS / "libwith_extensions.so"


def record_unchanged(folder, use):
    """Records one use of tests/recorder/opencl_app.c, which must print what it prints alone."""
    alone, recorded = run(APP, use), record(folder, APP, use)
    assert (recorded.stdout, recorded.stderr) == (alone.stdout, alone.stderr)
    return only_trace(folder)


def fields(launches, *names):
    return [tuple(launch[name] for name in names) for launch in launches]


def record_endless(folder, use):
    """Lets a kernel that never ends run until the trace says so, and the app then exit.

    Returns the trace as it was before the exit."""

    def still_running():
        spans = only_trace(folder)["spans"] if traces(folder) else []
        return {span["text"] for span in spans if span["kind"] == SPAN_STILL_RUNNING}

    threads = {"POCL_MAX_PTHREAD_COUNT": 2, "POCL_CPU_MAX_CU_COUNT": 2}
    with running(folder, APP, use, env=threads) as process:
        wait_until(still_running)
        meanwhile = only_trace(folder)
    assert process.returncode == 0 and still_running() == {"endless"}
    assert "endless" in kwatch("report", folder).stdout
    at_end = only_trace(folder)
    unfinished = [each for each in at_end["launches"] if each["timer"] == UNTIMED_UNFINISHED]
    assert fields(unfinished, "name") == [("endless",)] and len(at_end["launches"]) == 101
    return meanwhile


class OpenCLChecks:
    def test_every_launch_of_every_thread_and_kind_of_queue_is_timed_once(self, tmp_path):
        launches = record_unchanged(tmp_path, "threads")["launches"]
        result = report(tmp_path)
        assert counts(result) == {"count": 4000, "task": 400}
        assert (result["untimed"], result["lost"]) == (0, 0)
        assert len({launch["thread"] for launch in launches}) == 8
        assert sum(launch["flags"] == UNORDERED for launch in launches) == 2 * 551
        assert all(launch["start"] >= launch["call"] for launch in launches)

    def test_the_launches_of_an_ordered_queue_do_not_overlap(self, tmp_path):
        steps(tmp_path, "launch=3000")
        launches = only_trace(tmp_path)["launches"]
        assert len(launches) == 3000
        assert all(a["start"] + a["duration"] <= b["start"] for a, b in pairwise(launches))

    def test_the_app_cannot_tell_that_its_queues_are_profiled(self, tmp_path):
        assert timers_by_name(record_unchanged(tmp_path, "queues")) == {("tick", TIMER_OPENCL): 7}

    def test_failed_calls_return_the_same_errors_and_are_not_recorded(self, tmp_path):
        assert timers_by_name(record_unchanged(tmp_path, "errors")) == {("tick", TIMER_OPENCL): 1}

    def test_our_references_are_gone_when_the_queue_is(self, tmp_path):
        assert len(record_unchanged(tmp_path, "references")["launches"]) == 1001

    @pytest.mark.parametrize("group", TRANSFERS)
    def test_transfers_are_recorded_apart_from_kernels_and_move_the_same(self, tmp_path, group):
        alone = run(TRANSFERS_APP, group, env=preloading(EXTENSIONS), status=None)
        if alone.returncode == LACKING:
            pytest.skip(alone.stdout)
        assert alone.returncode == 0, alone.stderr
        recorded = record(tmp_path, TRANSFERS_APP, group, env=preloading(LIBRARY, EXTENSIONS))
        assert (recorded.stdout, recorded.stderr) == (alone.stdout, alone.stderr)

        launches = sorted(only_trace(tmp_path)["launches"], key=lambda launch: launch["call"])
        once = [(name, FILL if name == "fill" else COPY, size) for name, size in TRANSFERS[group]]
        assert fields(launches, "name", "kind", "bytes") == 2 * once + [("tick", KERNEL, 0)]
        # NVIDIA's runtime gives some migrations no times.
        assert {each["timer"] for each in launches if each["name"] != "migrate"} == {TIMER_OPENCL}
        assert report(tmp_path)["launches"] == 1

    def test_a_launch_has_its_work_sizes_and_local_memory(self, tmp_path):
        given, left_open, small, large = record_unchanged(tmp_path, "shapes")["launches"]
        sizes = [f"{kind}_{axis}" for kind in ("grid", "block") for axis in "xyz"]
        assert fields([given, left_open], *sizes) == [(8, 3, 1, 8, 2, 1), (64, 6, 1, 0, 0, 0)]
        told = [int(size) for size in run(APP, "shapes").stdout.split()]
        assert [small["shared_bytes"], large["shared_bytes"]] == told
        if not any(told):
            pytest.skip("this runtime, like PoCL 5, does not count arguments as local memory")
        assert large["shared_bytes"] - small["shared_bytes"] == 3072

    def test_hashes_tell_programs_and_build_options_apart(self, tmp_path):
        launches = record_unchanged(tmp_path, "programs")["launches"]
        assert [launch["name"] for launch in launches] == ["one", "two"] + ["one"] * 5
        first, sibling, rebuilt, options, edited, linked, loaded = fields(
            launches, "code_hash", "options_hash"
        )
        assert all(first) and first == sibling == rebuilt
        assert options[0] == first[0] and options[1] != first[1]
        assert edited[0] != first[0] and edited[1] == first[1]
        assert linked[0] == first[0] and linked[1]
        assert loaded[0] and not loaded[1]

    def test_times_are_the_runtimes_own_on_the_hosts_clock(self, tmp_path):
        told = [
            map(int, line.split()) for line in record(tmp_path, APP, "times").stdout.splitlines()
        ]
        for launch, (before, after, duration) in zip(
            only_trace(tmp_path)["launches"], told, strict=True
        ):
            assert launch["duration"] == duration
            assert before - CALL_ERROR_NS <= launch["call"] <= launch["start"] <= after - duration

    def test_a_user_event_that_never_completes_holds_back_only_its_own(self, tmp_path):
        assert timers_by_name(record_unchanged(tmp_path, "user_event")) == {
            ("tick", TIMER_OPENCL): 100,
            ("task", UNTIMED_UNFINISHED): 2,
        }
