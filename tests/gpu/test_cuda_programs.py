"""Driver API and runtime API programs on a real GPU, under each timer."""

import os
import shutil
import sqlite3
import sys
from pathlib import Path

import pytest
from cuda_checks import (
    DEBUG,
    FROM_PTX,
    PROGRAMS,
    DriverChecks,
    check_all_timed,
    each_timer,
    kernel_counts,
    needs_cuda_13,
)
from harness import LIBRARY, counts, record, report, run, traces

FORMS = {"chevrons": 100, "by_call": 30, "extended": 20, "cooperative": 3}
NSYS = os.environ.get("NSYS") or shutil.which("nsys")
OTHER_CUPTI = os.environ.get("CUPTI_12_LIBRARY")

each_build = pytest.mark.parametrize("build", ["default", "shared", "per_thread"])


class TestRealDriver(DriverChecks):
    def test_a_debug_build_from_ptx_is_known_as_both(self, play, tmp_path):
        self.check_image(play, tmp_path, "debug.ptx", DEBUG | FROM_PTX)

    @pytest.mark.alone
    @each_timer
    def test_a_kernel_that_spins_for_1_ms_reads_within_1_percent(self, play, timer):
        (spin,) = play("spin", timer)["kernels"]
        print(timer, spin)
        assert spin["p50_ns"] == pytest.approx(1e6, rel=0.01)

    @pytest.mark.alone
    def test_a_changed_argument_is_found_in_either_form_and_turns_are_none(self, play, tmp_path):
        super().test_a_changed_argument_is_found_in_either_form_and_turns_are_none(play, tmp_path)

    @pytest.mark.alone
    def test_a_change_of_timer_is_no_finding(self, play):
        result = play("profile-midway")
        assert [f for f in result["findings"] if f["kind"] in ("step", "drift", "modes")] == []

    @pytest.mark.alone
    def test_a_budget_gives_the_times_of_a_fully_timed_run(self, play, tmp_path):
        full = play("replays", "cupti")
        traces(tmp_path)[0].unlink()
        result = play("replays", env={"KWATCH_BUDGET": "1%"})
        (whole,) = [kernel for kernel in result["kernels"] if kernel["kind"] == "graph"]
        print("full", full["kernel_ns"], "budget", whole)
        assert kernel_counts(result) == counts(full) and whole["timed"] < 6000
        # A replay also holds the few microseconds between its kernels.
        assert whole["total_ns"] == pytest.approx(full["kernel_ns"], rel=0.05)
        assert 200_000 < whole["min_ns"] <= whole["p99_ns"] < 240_000

    @pytest.mark.skipif(not OTHER_CUPTI, reason="CUPTI_12_LIBRARY does not name a libcupti.so.12")
    @pytest.mark.parametrize("scenario", ["graph", "threads"])
    def test_cupti_12(self, play, scenario):
        result = play(scenario, "cupti", env={"LD_PRELOAD": f"{LIBRARY} {OTHER_CUPTI}"})
        assert result["by_timer"] == {"cupti": {"graph": 190, "threads": 16000}[scenario]}
        assert [f["value"][:2] for f in result["facts"] if f["key"] == "cupti"] == ["12"]


@pytest.fixture
def play(tmp_path):
    """Records a scenario of runtime_app.cu, which must print what it prints on its own."""

    def play(scenario, timer, build="default"):
        command = PROGRAMS / f"runtime_app_{build}", scenario
        done = record(tmp_path, *command, env={"KWATCH_TIMER": timer})
        assert (done.stdout, done.stderr) == (run(*command).stdout, "")
        return report(tmp_path)

    return play


@each_timer
@each_build
def test_each_form_of_launch_is_counted_once(play, timer, build):
    result = play("forms", timer, build)
    check_all_timed(result, timer, FORMS)
    assert {each["name"]: each["timed"] for each in result["transfers"]} == {"fill": 1, "DtoH": 1}


@each_timer
@each_build
def test_threads(play, timer, build):
    result = play("threads", timer, build)
    assert (counts(result), result["lost"]) == ({"chevrons": 16000}, 0)
    print(timer, build, "untimed", result["untimed"])
    assert result["untimed"] == 0 or timer == "events" and build != "per_thread"


@each_timer
@each_build
def test_a_graph_with_a_child_that_is_updated(play, timer, build):
    result = play("graphs", timer, build)
    assert kernel_counts(result) == {"chevrons": 75, "updated": 75, "inner": 50}
    assert (result["untimed"], result["lost"]) == (0 if timer == "cupti" else 200, 0)


@each_timer
def test_cublas_launches_as_many_as_a_profiler_of_its_own_sees(play, timer):
    profiled = run(PROGRAMS / "runtime_app_default", "blas-profiled").stdout
    result = play("blas", timer)
    assert f"profiled {result['by_timer'][timer]}\n" in profiled
    assert result["launches"] == result["by_timer"][timer] >= 80
    assert "(unnamed)" not in counts(result)


@each_timer
def test_device_resets(play, timer):
    check_all_timed(play("resets", timer), timer, {name: 3 * n for name, n in FORMS.items()})


@each_timer
def test_a_library_with_its_own_runtime_is_opened_and_closed(tmp_path, timer):
    host = f"""
import _ctypes, ctypes
for _ in range(3):
    plugin = ctypes.CDLL("{PROGRAMS}/libplugin.so")
    assert plugin.work() == 0
    _ctypes.dlclose(plugin._handle)
    assert "libplugin" not in open("/proc/self/maps").read()
"""
    assert record(tmp_path, sys.executable, "-c", host, env={"KWATCH_TIMER": timer}).stderr == ""
    check_all_timed(report(tmp_path), timer, {"plugged": 300})


@each_timer
def test_the_last_error_is_the_apps_own(play, timer):
    result = play("errors", timer)
    assert (counts(result), result["lost"]) == ({"chevrons": 2, "fault": 1}, 0)


@each_timer
def test_capture_in_another_thread_succeeds(play, timer):
    check_all_timed(play("capture-beside", timer), timer, {"chevrons": 1000})


def play_device_launches(folder, scenario, timer, stderr=""):
    done = record(folder, PROGRAMS / "device_launches", scenario, env={"KWATCH_TIMER": timer})
    assert (done.stdout, done.stderr) == ("children 10\n", stderr)
    return kernel_counts(report(folder))


@needs_cuda_13
@each_timer
def test_kernels_that_a_kernel_launches_run_unseen(tmp_path, timer):
    assert play_device_launches(tmp_path, "nested", timer) == {"parent_of_kernel": 10}


@needs_cuda_13
@each_timer
def test_graphs_that_a_kernel_launches_run_unseen_with_a_warning(tmp_path, timer):
    warning = "kwatch: graphs that the device launches are neither counted nor timed\n"
    assert play_device_launches(tmp_path, "device-graph", timer, warning) == {"parent_of_graph": 10}


@needs_cuda_13
@each_timer
def test_only_cupti_sees_the_body_of_a_conditional_node(tmp_path, timer):
    expected = {"child": 10} if timer == "cupti" else {}
    assert play_device_launches(tmp_path, "conditional", timer) == expected


@pytest.mark.skipif(not NSYS, reason="nsys is not on the PATH, and NSYS is not set")
@pytest.mark.parametrize("order", ["inside", "outside"])
def test_nsys_gets_its_whole_profile(tmp_path, order):
    preload = "env", f"LD_PRELOAD={LIBRARY}", f"KWATCH_DIR={tmp_path}"
    profile = NSYS, "profile", "-t", "cuda", "-s", "none", "--cpuctxsw=none", "-o", tmp_path / "n"
    app = PROGRAMS / "runtime_app_default", "forms"
    inner = "-e", f"LD_PRELOAD={LIBRARY},KWATCH_DIR={tmp_path}"
    done = run(*profile, *inner, *app) if order == "inside" else run(*preload, *profile, *app)
    assert "counter 153" in done.stdout
    check_all_timed(report(tmp_path), "events", FORMS)

    if not (tmp_path / "n.nsys-rep").exists():  # the nsys in Nsight Compute stops a step short
        (importer,) = Path(NSYS).parent.parent.glob("*/QdstrmImporter")
        run(importer, "-i", tmp_path / "n.qdstrm")
    run(NSYS, "export", "--type", "sqlite", "-o", tmp_path / "n.sqlite", tmp_path / "n.nsys-rep")
    database = sqlite3.connect(tmp_path / "n.sqlite")
    timed = "SELECT count(*) FROM CUPTI_ACTIVITY_KIND_KERNEL WHERE end > start"
    assert database.execute(timed).fetchall() == [(153,)]
    assert database.execute("SELECT text FROM DIAGNOSTIC_EVENT WHERE severity = 3").fetchall() == []


def soak(folder, scenario, timer):
    """Checks that memory stays flat. Gives the report, and how many kernels ran."""
    command = PROGRAMS / "runtime_app_default", scenario
    done = record(folder, *command, env={"KWATCH_TIMER": timer}, timeout=1200)
    samples = [line.split() for line in done.stdout.splitlines() if line.startswith("memory")]
    millions = len(samples)
    host_kib, device_kib = ([int(s[i]) for s in samples[max(1, millions // 10) :]] for i in (1, 2))
    print("host KiB", host_kib, "device KiB", min(device_kib), max(device_kib))
    assert max(host_kib) - host_kib[0] < 8192
    assert max(device_kib) == device_kib[0]
    return report(folder), millions * 1_000_000


@pytest.mark.alone
@pytest.mark.parametrize("scenario, timer", [("mostly-plain", "auto"), ("soak", "cupti")])
def test_memory_stays_flat_and_all_is_timed(tmp_path, scenario, timer):
    result, kernels = soak(tmp_path, scenario, timer)
    check_all_timed(result, "cupti", {"empty": kernels})


@pytest.mark.alone
def test_memory_stays_flat_and_all_is_counted_once_replays_are_timed_whole(tmp_path):
    result, kernels = soak(tmp_path, "soak", "auto")
    assert (kernel_counts(result), result["lost"]) == ({"empty": kernels}, 0)
    (graph,) = (each for each in result["kernels"] if each["kind"] == "graph")
    assert "(490 kernels)" in graph["name"]
