"""What the host is seen doing during a stall, on PoCL, against each program's own clock."""

import json
import platform
import sys
from pathlib import Path

import pytest
from evidence import PROGRAMS, PYTHONS, SOURCES, evidence, place
from harness import ROOT, record, report, run
from stall_checks import KINDS, check_churn, sampled_seconds, samples

PLUGIN = PROGRAMS / "libplugin.so"


def play(folder, *command, **options):
    """How long each way of stalling took, and what was sampled."""
    return json.loads(record(folder, *command, **options).stdout), sampled_seconds(folder)


def check(played, source, expected):
    """Each way was seen for most of its time as (kind, system call or None for any, site)."""
    took, sampled = played
    for way, (kind, call, mark) in expected.items():
        site = mark and place(source, mark)
        seen = [s for key, s in sampled.items() if key == (kind, call or key[1], site)]
        assert 0.4 * took[way] < sum(seen) < 1.5 * took[way], (way, took, sampled)


IN_PYTHON = {
    "collect": ("gc", None, "collect"),
    "gil": ("gil", None, "compute"),
    "read": ("sleeping", "read", "read"),
}


@pytest.mark.parametrize("python", PYTHONS)
def test_each_python_release_shows_its_collector_its_gil_and_a_read(tmp_path, python):
    played = play(tmp_path, python, SOURCES / "stalls.py", PLUGIN, 1, *IN_PYTHON)
    check(played, "stalls.py", IN_PYTHON)


def test_the_python_thread_that_has_the_work_is_the_one_shown(tmp_path):
    expected = {
        "compute": ("running", None, "compute"),
        "collect_elsewhere": ("gc", None, "elsewhere"),
        "fetch": ("sleeping", "futex", "fetch"),
        "delegate": ("sleeping", "futex", "delegate"),
        "descend": ("sleeping", None, "descend"),
    }
    played = play(tmp_path, sys.executable, SOURCES / "stalls.py", PLUGIN, 1, *expected)
    check(played, "stalls.py", expected)


def test_a_main_thread_that_only_feeds_a_pool_is_the_one_shown(tmp_path):
    command = sys.executable, SOURCES / "stalls.py", PLUGIN, 1, "collect", "read"
    played = play(tmp_path, *command, env={"ONLY_IN_POOL": 1})
    check(played, "stalls.py", {way: IN_PYTHON[way] for way in played[0]})


def test_a_thread_outside_python_gets_the_line_that_waits_for_it(tmp_path):
    record(tmp_path, sys.executable, SOURCES / "stalls.py", PLUGIN, 1, "lend")
    trace = evidence(tmp_path)
    row = max((r for r in samples(trace) if r["stack_ns"]), key=lambda r: r["busy_ns"])
    stack = [frame for frame in trace.stack_frames if frame["call_ns"] == row["stack_ns"]]
    assert KINDS[row["kind"]] == "running" and row["thread"] != int(trace.run["pid"])
    assert place("stalls.py", "lend") in [f"{Path(f['module']).name}:{f['offset']}" for f in stack]


def check_finding(folder, detail, site):
    findings = report(folder, cwd=SOURCES)["findings"]
    named = [(f["detail"], f["call_site"]) for f in findings if f["cause"] == "host"]
    assert any(found == detail and site in (line or "") for found, line in named), named


@pytest.mark.parametrize("way, detail", [("collect", "gc"), ("gil", "gil"), ("read", "blocked")])
def test_a_report_names_the_stall_of_a_pyopencl_program_and_its_line(tmp_path, way, detail):
    played = play(tmp_path, sys.executable, SOURCES / "stalls.py", "pyopencl", 4, way)
    check(played, "stalls.py", {way: IN_PYTHON[way]})
    waits = [sample["run_queue_ns"] or 0 for sample in evidence(tmp_path).host_samples]
    if way == "collect" and max(waits) - min(waits) > 0.3e9 * played[0][way]:
        pytest.skip("the machine is so busy that the collecting thread is starved of a core")
    check_finding(tmp_path, detail, place("stalls.py", IN_PYTHON[way][2]))


def test_a_report_names_the_line_of_a_blocking_read_in_c(tmp_path):
    record(tmp_path, PROGRAMS / "stalls", 4, "blocking_read")
    check_finding(tmp_path, "blocked", place("stalls.c", "read"))


IN_C = {
    "blocking_read": ("sleeping", "read", "read"),
    "buffered_read": ("sleeping", "read", "fgets"),
    "join": ("sleeping", None, "joined"),
    "lock": ("sleeping", None, "owner"),
    "pool": ("sleeping", None, "pool"),
    "compute_between_calls": ("running", None, None),
}


def test_the_c_thread_that_has_the_work_is_the_one_shown(tmp_path):
    check(play(tmp_path, PROGRAMS / "stalls", 1, *IN_C), "stalls.c", IN_C)


def test_a_thread_with_a_device_of_its_own_hides_no_stall(tmp_path):
    way, env = "beside_another_device", {"POCL_DEVICES": "pthread basic"}
    played = play(tmp_path, PROGRAMS / "stalls", 1, way, env=env)
    check(played, "stalls.c", {way: ("sleeping", None, "beside")})


@pytest.mark.parametrize("flags", ["-O0", "-O2 -fstack-clash-protection -fcf-protection"])
def test_a_sleeper_is_walked_through_functions_that_keep_a_frame_pointer(tmp_path, flags):
    if platform.machine() != "x86_64":
        pytest.skip("only x86-64 needs the frame pointer to find a caller")
    flags = [*flags.split(), "-fno-omit-frame-pointer", "-fno-inline", "-g", "-Wl,--build-id"]
    sources = [SOURCES / "stalls.c", SOURCES / "queue.c"]
    run("cc", *flags, "-I", ROOT, "-o", tmp_path / "app", *sources, "-lOpenCL", "-pthread")
    record(tmp_path / "traces", tmp_path / "app", 1, "blocking_read")
    trace = evidence(tmp_path / "traces")
    row = max((r for r in samples(trace) if r["name"] == "read"), key=lambda r: r["busy_ns"])
    calls = [
        hex(frame["offset"] - 1)
        for frame in trace.stack_frames
        if frame["call_ns"] == row["stack_ns"] and frame["module"] == str(tmp_path / "app")
    ]
    functions = run("addr2line", "-fe", tmp_path / "app", *calls).stdout.splitlines()[::2]
    assert [f.split(".")[0] for f in functions] == ["blocking_read", "seconds_of", "main", "_start"]


def test_time_inside_a_timed_call_is_not_sampled_as_well(tmp_path):
    took, sampled = play(tmp_path, PROGRAMS / "stalls", 2, "wait_in_call")
    assert sum(sampled.values()) < took["wait_in_call"] / 3


def test_short_stalls_in_step_with_the_period_are_measured(tmp_path):
    _, sampled = play(tmp_path, PROGRAMS / "stalls", 1, "on_the_beat")
    seen = sum(s for key, s in sampled.items() if key[2] == place("stalls.c", "beat"))
    assert 0.15 < seen < 0.8  # of 0.4 s; a sampler in step would see none, or 1 s


def test_a_long_sleep_takes_few_rows_and_each_frame_has_its_stack_once(tmp_path):
    check(
        play(tmp_path, PROGRAMS / "stalls", 1, "idle"),
        "stalls.c",
        {"idle": ("sleeping", None, "idle")},
    )
    trace = evidence(tmp_path)
    rows = [row for row in samples(trace) if "sleep" in row["name"]]
    assert len(rows) <= 4 and sum(row["count"] for row in rows) > 20


def test_a_filter_that_kills_for_reading_memory_is_respected(tmp_path):
    played = play(tmp_path, PROGRAMS / "stalls", 1, "filter_calls", "blocking_read")
    check(played, "stalls.c", {"blocking_read": IN_C["blocking_read"]})


def test_a_process_that_may_not_read_its_own_files_is_still_seen_asleep(tmp_path):
    done = record(tmp_path, PROGRAMS / "stalls", 1, "drop_privileges", "blocking_read")
    assert done.stderr == ""
    check(
        (json.loads(done.stdout), sampled_seconds(tmp_path)),
        "stalls.c",
        {"blocking_read": ("sleeping", None, None)},
    )


@pytest.mark.parametrize("python", [PYTHONS[0], PYTHONS[-1]])
def test_python_threads_and_code_may_come_and_go(tmp_path, python):
    check_churn(tmp_path, record(tmp_path, python, SOURCES / "churn.py", PLUGIN, 1.5))
