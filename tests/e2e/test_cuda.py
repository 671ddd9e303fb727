"""The CUDA hooks and timers, against the fake driver. tests/gpu shows how a real one behaves."""

import re
import shutil
import sys
from collections import Counter

import pytest
from cuda_checks import (
    DEBUG,
    FORMS,
    FROM_PTX,
    OPTIMIZED,
    PROGRAMS,
    DriverChecks,
    bytes_by_call,
    check_all_timed,
    check_one_after_another,
    copies,
    each_steering,
    each_timer,
    launches,
    needs_cuda_13,
)
from harness import LIBRARY, ROOT, counts, record, report, traces

pytestmark = pytest.mark.skipif(
    not (PROGRAMS / "driver_app").exists(), reason="this build has no CUDA headers"
)


class TestFakeDriver(DriverChecks):
    environment = {"LD_LIBRARY_PATH": PROGRAMS / "fake"}

    @each_timer
    def test_kernels_have_names_where_the_driver_cannot_tell_them(self, play, timer):
        check_all_timed(play("forms", timer, env={"FAKE_CUDA_OLD": 1}), timer, FORMS)

    @pytest.mark.parametrize("trouble", ["FAKE_CUDA_NEIGHBOUR", "FAKE_CUDA_PREEMPT"])
    def test_slow_answers_never_set_the_events_clock_back(self, play, tmp_path, trouble):
        play("shared-stream", "events", env={trouble: 1})
        check_one_after_another(tmp_path)

    @needs_cuda_13
    def test_cupti_is_detached_for_short_graphs_unless_it_was_asked_for(self, play, tmp_path):
        play("short-graphs", env={"FAKE_CUPTI_TELL": 1}, stderr="detached\n")
        traces(tmp_path)[0].unlink()
        result = play("short-graphs", "cupti", env={"FAKE_CUPTI_TELL": 1})
        check_all_timed(result, "cupti", {"first": 7000, "second": 63000})

    @needs_cuda_13
    def test_no_capture_begins_while_cupti_is_detached(self, play):
        play("graphs-beside-captures", env={"FAKE_CUPTI_TELL": 1}, stderr="detached\n")

    def test_cupti_stays_in_a_process_that_uses_two_devices(self, play):
        result = play("graphs-on-second-device", env={"FAKE_CUPTI_TELL": 1})
        check_all_timed(result, "cupti", {"plain": 1, "first": 7000, "second": 63000})

    @needs_cuda_13
    @each_steering
    def test_cupti_stays_while_a_steered_graph_is_being_instantiated(self, tmp_path, steering):
        env = {"FAKE_CUPTI_TELL": 1, "FAKE_CUDA_SLOW_BUILD": 1}
        assert self.play_steered(tmp_path, steering, "steered-beside-replays", env) == ([], set())

    @pytest.mark.parametrize(
        "image, flags",
        {
            "release.fatbin": OPTIMIZED,
            "debug.fatbin": DEBUG,
            "older.fatbin": OPTIMIZED | FROM_PTX,
            "lineinfo.cubin": OPTIMIZED,
            "debug.cubin": DEBUG,
            "lineinfo.ptx": OPTIMIZED | FROM_PTX,
            "debug.ptx": DEBUG | FROM_PTX,
        }.items(),
    )
    def test_an_image_tells_how_it_was_built(self, play, tmp_path, image, flags):
        self.check_image(play, tmp_path, image, flags)

    def test_arguments_are_not_asked_for_where_the_driver_keeps_a_log(self, play):
        finding = play("arguments", env={"CUDA_LOG_FILE": "stderr"})["findings"][0]
        assert "its arguments (not recorded)" in finding["unknown"]

    def test_a_graph_is_changed_while_another_thread_loads_a_library(self, play):
        check_all_timed(play("change-beside-loading"), "cupti", {"first": 50})

    def test_a_context_is_detached_while_another_thread_launches_in_it(self, tmp_path):
        command = PROGRAMS / "driver_app", "getproc", "detach-beside"
        done = record(tmp_path, *command, env=self.environment | {"KWATCH_TIMER": "events"})
        result = report(tmp_path)
        assert f"counter {result['launches'] + result['lost']}\n" in done.stdout

    def test_a_forked_child_does_not_count_what_was_kept_back_from_its_parent(self, tmp_path):
        script = ROOT / "tests/cuda/fork_while_held_back.py"
        record(tmp_path, sys.executable, script, env=self.environment)
        assert ["keeps them back" in str(report(t)["notes"]) for t in traces(tmp_path)] == [
            False
        ] * 2

    @each_timer
    def test_two_mig_slices_are_two_devices(self, play, timer):
        assert play("devices", timer)["devices"] == 2

    @each_timer
    def test_launches_count_where_the_driver_does_not_tell_their_context(self, play, timer):
        result = play("spin", timer, env={"FAKE_CUDA_SECRETIVE": 1})
        assert (counts(result), result["lost"]) == ({"spin": 50}, 0)
        assert result["untimed"] == (50 if timer == "events" else 0)

    @needs_cuda_13
    @each_timer
    @pytest.mark.parametrize("how", ["getproc", "per-thread"])
    def test_copies_with_attributes_are_timed(self, play, timer, how, tmp_path):
        play("attribute-copies", timer, how)
        assert bytes_by_call(copies(tmp_path)) == [100, 60]

    def test_kernels_that_a_kernel_launches_are_apart_from_their_parent(self, play, tmp_path):
        result = play("spin", env={"FAKE_CUDA_NESTED": 1})
        check_all_timed(result, "cupti", {"spin": 50, "child": 50})
        rows = [row for row in launches(tmp_path) if row["kind"] == "kernel"]
        told = {(row["kernel"], row["duration_ns"], row["launch_ns"] != "") for row in rows}
        assert told == {("spin", 1_000_500, True), ("child", 500, False)}

    def test_calls_of_every_kind_whose_records_cupti_drops_count_as_untimed(self, play, tmp_path):
        assert play("uploads", env={"FAKE_CUPTI_DROP": 4})["lost"] == 0
        rows = launches(tmp_path)
        untimed = Counter(row["kind"] for row in rows if row["timer"] == "failed")
        assert (len(rows), untimed) == (302, {"kernel": 25, "copy": 25, "fill": 25})

    def test_dropped_records_that_have_no_call_count_as_lost(self, play):
        result = play("spin", env={"FAKE_CUDA_NESTED": 1, "FAKE_CUPTI_DROP": 4})
        assert (counts(result), result["lost"]) == ({"spin": 50, "child": 25}, 25)

    @pytest.mark.parametrize("name", ["libcupti.so.11.8", "libcupti-1a2b3c4d.so.11.8"])
    def test_no_second_cupti_is_loaded_beside_an_older_one(self, name, tmp_path):
        shutil.copy(PROGRAMS / "fake/libcupti.so.0", tmp_path / name)
        warning = (
            "kwatch: timing with events instead of CUPTI: "
            "the program has loaded a libcupti that kwatch cannot use\n"
        )
        env = self.environment | {"LD_PRELOAD": f"{LIBRARY} {tmp_path / name}"}
        env |= {"KWATCH_TIMER": "cupti", "LD_DEBUG": "files", "LD_DEBUG_OUTPUT": tmp_path / "ld"}
        done = record(tmp_path, PROGRAMS / "driver_app", "getproc", "forms", env=env)
        assert done.stderr == warning
        check_all_timed(report(tmp_path), "events", FORMS)
        (log,) = tmp_path.glob("ld.*")
        assert re.findall(r"calling init: \S*/(libcupti\S*)", log.read_text()) == [name]

    def test_cupti_times_are_exact(self, play):
        (spin,) = play("spin", "cupti")["kernels"]
        assert (spin["min_ns"], spin["max_ns"]) == (1_000_500, 1_000_500)

    def test_events_take_over_from_a_cupti_that_delivers_nothing(self, play):
        warning = "kwatch: timing with events from here on: CUPTI delivers no times here\n"
        result = play("loop", env={"FAKE_CUPTI_MUTE": 1}, stderr=warning)
        assert counts(result) == {"brief": 50000, "lengthy": 500}
        assert result["untimed"] + result["by_timer"]["events"] == 50500

    def test_cupti_is_left_to_a_tool_that_injected_itself(self, play):
        warning = "kwatch: timing with events instead of CUPTI: another profiler is attached\n"
        result = play("forms", "cupti", env={"CUDA_INJECTION64_PATH": "tool.so"}, stderr=warning)
        check_all_timed(result, "events", FORMS)

    def test_cupti_is_found_among_the_packages_that_the_app_has_loaded(self, play, tmp_path):
        packages = tmp_path / "site-packages"
        for folder, name in [
            ("app", "libcuda.so.1"),
            ("nvidia/cuda_cupti/lib", "libcupti.so.1?"),
        ]:
            (packages / folder).mkdir(parents=True)
            shutil.copy(*(PROGRAMS / "fake").glob(name), packages / folder)
        check_all_timed(play("forms", env={"LD_LIBRARY_PATH": packages / "app"}), "cupti", FORMS)

    def test_a_plugin_that_has_another_copy_of_cupti_gets_its_own(self, tmp_path):
        fake = PROGRAMS / "fake"
        host = f"""
from ctypes import CDLL
CDLL("{fake}/libin_constructor.so")
assert CDLL("{fake}/libother_profiler.so").subscribes_to_its_own_copy()
"""
        record(tmp_path, sys.executable, "-c", host, env=self.environment)

    def test_a_budget_scales_the_total_of_the_replays_that_it_timed(self, play):
        result = play("replays", env={"KWATCH_BUDGET": "1%"})
        (whole,) = [kernel for kernel in result["kernels"] if kernel["kind"] == "graph"]
        assert whole["timed"] < whole["launches"] == 6000 and result["launches"] == 30000
        assert whole["total_ns"] > 6000 * 200_000

    @each_timer
    def test_a_context_ends_while_the_app_holds_the_loaders_lock(self, tmp_path, timer):
        host = f"import ctypes; ctypes.CDLL('{PROGRAMS}/fake/libin_constructor.so')"
        env = self.environment | {"KWATCH_TIMER": timer}
        stderr = record(tmp_path, sys.executable, "-c", host, env=env, timeout=30).stderr
        leaks = timer == "cupti" and (PROGRAMS / "fake/libcupti.so.13").exists()
        assert ["CUPTI 13 leaks" in line for line in stderr.splitlines()] == [True] * leaks
        check_all_timed(report(tmp_path), timer, {"early": 1})
