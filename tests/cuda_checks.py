"""What must hold for a driver API program, on the fake driver and on a real GPU alike."""

import csv
import signal
from collections import Counter, defaultdict
from itertools import pairwise
from operator import itemgetter
from statistics import median

import pytest
import trace_format
from harness import BUILD, counts, kwatch, record, report, run, traces
from stories import TIMER_CHANGE

PROGRAMS = BUILD / "tests/cuda"
OPTIMIZED, DEBUG, FROM_PTX = 1, 2, 4
TIMERS = ["cupti", "events"]
FORMS = {"plain": 100, "extended": 20, "cooperative": 3}
ACTIVITY_KINDS = defaultdict(lambda: "sample", enumerate(["sync", "copy", "allocation", "compile"]))
PAGEABLE, PINNED, LEGACY_STREAM = 4, 8, 16
# What the device can do to a graph of driver_app.c, and what kwatch then says on stderr.
STEERINGS = {
    "condition": "",
    "device-launch": "kwatch: graphs that the device launches are neither counted nor timed\n",
    "device-update": "",
}

each_steering = pytest.mark.parametrize("steering", STEERINGS)
each_timer = pytest.mark.parametrize("timer", TIMERS)
needs_cuda_13 = pytest.mark.skipif(
    not (PROGRAMS / "fake/libcupti.so.13").exists(), reason="needs the headers of CUDA 13"
)


def launches(folder):
    """The rows of a folder's one trace, with numbers as numbers."""
    (trace,) = traces(folder)
    kwatch("convert", trace, "-o", folder / "launches.csv")
    csv.field_size_limit(1 << 30)
    with open(folder / "launches.csv", newline="") as file:
        rows = [
            {k: int(v) if v.isdigit() else v for k, v in r.items()} for r in csv.DictReader(file)
        ]
    return [defaultdict(int, row) for row in rows]


def copies(folder):
    """The copies between a scenario's first fill and its last read, in the order of their calls."""
    rows = [row for row in launches(folder) if row["kind"] == "copy"]
    assert all(row["launch_ns"] != "" and row["duration_ns"] != "" for row in rows)
    return sorted(rows, key=lambda row: row["launch_ns"])[:-1]


def check_one_after_another(folder):
    """Launches of `shared-stream` keep their order, never overlap, and start after their calls."""
    timed = [row for row in launches(folder) if row["timer"] == "events"]
    one_thread = [row for row in timed if row["kernel"] == "lengthy"]
    for rows, order in (timed, "start_ns"), (one_thread, "launch_ns"):
        pairs = pairwise(sorted(rows, key=itemgetter(order)))
        assert max(a["start_ns"] + a["duration_ns"] - b["start_ns"] for a, b in pairs) < 150_000
    assert max(row["launch_ns"] - row["start_ns"] for row in timed) < 150_000


def bytes_by_call(rows):
    totals = defaultdict(int)
    for row in rows:
        totals[row["launch_ns"]] += row["bytes"]
    return list(totals.values())


def kernel_counts(result):
    return {k["name"]: k["launches"] for k in result["kernels"] if k["kind"] == "kernel"}


def check_all_timed(result, timer, expected):
    assert counts(result) == expected
    assert result["by_timer"] == {timer: sum(expected.values())}
    assert (result["untimed"], result["lost"]) == (0, 0)


class DriverChecks:
    environment = {}

    @pytest.fixture
    def play(self, tmp_path):
        """Records a scenario of driver_app.c, which must print what it prints on its own."""

        def play(scenario, timer="auto", how="getproc", env=None, status=0, stderr=""):
            command = PROGRAMS / ("driver_app_linked" if how == "linked" else "driver_app")
            env = self.environment | {"KWATCH_TIMER": timer} | (env or {})
            done = record(tmp_path, command, how, scenario, env=env, status=status, timeout=60)
            assert done.stderr == stderr
            if status == 0:
                assert done.stdout == run(command, how, scenario, env=env).stdout
            return report(tmp_path) if traces(tmp_path) else None

        return play

    @each_timer
    @pytest.mark.parametrize("how", ["linked", "dlsym", "getproc", "per-thread"])
    def test_each_launch_is_counted_once(self, play, how, timer):
        result = play("forms", timer, how)
        check_all_timed(result, timer, FORMS)
        assert {t["name"]: t["timed"] for t in result["transfers"]} == dict(fill=1, HtoD=1, DtoH=1)

    def test_cupti_is_the_default(self, play):
        check_all_timed(play("forms"), "cupti", FORMS)

    @each_timer
    def test_a_launch_has_its_shape_and_its_times_on_one_clock(self, play, timer, tmp_path):
        play("forms", timer)
        rows = [row for row in launches(tmp_path) if row["kernel"] == "extended"]
        assert len(rows) == 20
        for row in rows:
            sizes = [row[f"{what}_{axis}"] for what in ("grid", "block") for axis in "xyz"]
            assert (sizes, row["shared_bytes"]) == ([4, 3, 2, 32, 2, 1], 128)
            assert row["registers"] > 0 and row["thread"] > 0 and row["code_hash"] != "x" + "0" * 16
            assert -100e6 < row["start_ns"] - row["launch_ns"] < 10e9

    @each_timer
    @pytest.mark.parametrize("how", ["getproc", "per-thread"])
    def test_many_threads_and_streams(self, play, timer, how, tmp_path):
        result = play("threads", timer, how)
        assert (counts(result), result["lost"]) == ({"threaded": 16000}, 0)
        # Events do not time a launch whose thread loses its core while another wants the stream.
        assert result["untimed"] <= (8000 if (timer, how) == ("events", "getproc") else 0)
        by_thread = defaultdict(list)
        for row in launches(tmp_path):
            if row["kernel"] == "threaded":
                by_thread[row["thread"]].append(row["stream"])
        assert [(len(s), len(set(s))) for s in by_thread.values()] == [(2000, 1)] * 8
        assert len({s[0] for s in by_thread.values()}) == (8 if how == "per-thread" else 5)

    @each_timer
    def test_each_device_is_told_apart(self, play, timer):
        result = play("devices", timer)
        uuids = {fact["value"] for fact in result["facts"] if fact["key"] == "uuid"}
        check_all_timed(result, timer, {"plain": 10 * len(uuids)})
        assert result["devices"] == len(uuids)

    @needs_cuda_13
    @each_timer
    def test_launches_in_a_green_context_are_timed(self, play, timer):
        expected = {"plain": 20, "on_stream": 100, "while_current": 30}
        check_all_timed(play("green", timer), timer, expected)

    @each_timer
    def test_a_kernel_handle_is_named_whichever_context_is_current(self, play, timer, tmp_path):
        expected = {"none_current": 20, "other_current": 20}
        check_all_timed(play("contextless", timer), timer, expected)
        assert all(row["registers"] for row in launches(tmp_path) if row["kind"] == "kernel")

    @needs_cuda_13
    @each_timer
    @pytest.mark.parametrize("how", ["getproc", "per-thread"])
    def test_copies_of_arrays_are_timed(self, play, timer, how, tmp_path):
        play("array-copies", timer, how)
        names = ["HtoD", "DtoD", "DtoD", "DtoD", "DtoH", "HtoD", "DtoH"]
        rows = copies(tmp_path)
        assert [row["kernel"] for row in rows] == names
        assert bytes_by_call(rows) == [47, 46, 45, 44, 43, 42, 41]

    @needs_cuda_13
    @each_timer
    @pytest.mark.parametrize("how", ["getproc", "per-thread"])
    def test_batches_of_copies_are_timed(self, play, timer, how, tmp_path):
        play("batch-copies", timer, how)
        assert bytes_by_call(copies(tmp_path)) == [300, 3, 180, 60]

    def test_cupti_times_the_kernels_in_a_graph(self, play):
        check_all_timed(play("graph", "cupti"), "cupti", {"first": 30, "second": 160})

    def test_cupti_starts_before_the_first_graph_is_instantiated(self, play):
        check_all_timed(play("graph-first"), "cupti", {"first": 1})

    def test_events_time_a_graph_as_a_whole_and_count_its_kernels(self, play):
        result = play("graph", "events")
        assert kernel_counts(result) == {"first": 30, "second": 160}
        (whole,) = [kernel for kernel in result["kernels"] if kernel["kind"] == "graph"]
        assert (whole["timed"], result["launches"], result["lost"]) == (40, 190, 0)
        assert whole["min_ns"] >= 390_000

    def test_short_graphs_are_timed_whole_and_now_and_then_by_node(self, play, tmp_path):
        result = play("short-graphs")
        assert (kernel_counts(result), result["lost"]) == ({"first": 7000, "second": 63000}, 0)
        assert 0 < result["by_timer"]["cupti"] < 35000 and "failed" not in result["by_timer"]
        graphs = sorted(k["min_ns"] for k in result["kernels"] if k["kind"] == "graph")
        assert graphs == [pytest.approx(110e3, rel=0.2), pytest.approx(200e3, rel=0.2)]

        replays = defaultdict(list)
        for row in trace_format.read(traces(tmp_path)[0])["node_samples"]:
            replays[row["graph"], row["time"]].append((row["place"], row["kernel"]))
        assert len({graph for graph, _ in replays}) == 2 and len(replays) < 70
        assert all(
            nodes == list(enumerate(["first"] + 9 * ["second"])) for nodes in replays.values()
        )

    def play_steered(self, folder, steering, scenario="steered-graph", env=None):
        """Returns why the timer changed, if it did, and the kernels that were timed as nodes of a
        second instance."""
        env = self.environment | {"STEERING": steering} | (env or {})
        done = record(folder, PROGRAMS / "driver_app", "getproc", scenario, env=env, timeout=60)
        assert (done.stdout, done.stderr) == ("counter 50000\n", STEERINGS.get(steering, ""))
        trace = trace_format.read(*traces(folder))
        return (
            [span["text"] for span in trace.get("spans", []) if span["kind"] == TIMER_CHANGE],
            {row["kernel"] for row in trace.get("node_samples", [])},
        )

    @pytest.mark.alone
    @needs_cuda_13
    def test_cupti_is_left_if_the_device_steers_no_graph(self, tmp_path):
        """The next test does not pass for lack of replays."""
        reasons, _ = self.play_steered(tmp_path, "none")
        assert reasons == ["timing each kernel of its graphs slowed the program"]

    @pytest.mark.alone
    @needs_cuda_13
    @each_steering
    def test_cupti_stays_with_a_graph_that_the_device_steers(self, tmp_path, steering):
        assert self.play_steered(tmp_path, steering) == ([], set())
        result = report(tmp_path)
        assert "events" not in result["by_timer"] and result["by_timer"]["cupti"] >= 25000

    @needs_cuda_13
    @pytest.mark.parametrize("steering", [*STEERINGS, "none"])
    def test_a_graph_gets_a_second_instance_unless_the_device_steers_it(self, tmp_path, steering):
        sampled = {"plain", "steered"} if steering == "none" else {"plain"}
        assert self.play_steered(tmp_path, steering, env={"KWATCH_BUDGET": "1%"}) == ([], sampled)
        assert kernel_counts(report(tmp_path)) == {"plain": 25000, "steered": 25000}

    @each_timer
    def test_many_threads_change_their_graphs(self, play, timer):
        result = play("changed-graphs", timer)
        assert (kernel_counts(result), result["lost"]) == ({"changed": 1600}, 0)
        assert sum(kernel["timed"] for kernel in result["kernels"]) == (
            1600 if timer == "cupti" else 800
        )

    @each_timer
    def test_captured_launches_do_not_count_and_the_capture_succeeds(self, play, timer):
        check_all_timed(play("captures", timer), timer, {"plain": 200})

    @each_timer
    def test_handles_are_reused_after_unloading_and_resets(self, play, timer):
        names = ["one", "two", "three", "four", "five", "six"]
        check_all_timed(play("reuse", timer), timer, dict(zip(names, range(10, 16), strict=True)))

    def test_only_the_first_look_up_of_a_kernel_is_recorded(self, play, tmp_path):
        check_all_timed(play("look-ups"), "cupti", {"unloaded": 50, "reloaded": 50})
        trace = trace_format.read(*traces(tmp_path))
        look_ups = [row for row in trace["activities"] if row["name"] == "cuKernelGetFunction"]
        assert sum(row["count"] for row in look_ups) == 2
        assert len({row["code_hash"] for row in trace["launches"] if row["kind"] == 0} - {0}) == 2

    @each_timer
    def test_contexts_come_and_go(self, play, timer):
        check_all_timed(play("contexts", timer), timer, {"passing": 60, "lasting": 30})

    @each_timer
    def test_a_streams_handle_comes_back_in_another_context(self, play, timer):
        check_all_timed(play("moving-stream", timer), timer, {"here": 50, "there": 40})

    @each_timer
    def test_a_context_ends_while_another_thread_retains_it(self, play, timer):
        assert counts(play("retains", timer)) == {"plain": 8}

    @each_timer
    def test_a_first_launch_leaves_a_capture_alone(self, play, timer):
        check_all_timed(play("first-beside-capture", timer), timer, {"plain": 5})

    def test_launches_of_another_thread_count_once_at_a_change_of_timer(self, tmp_path):
        command = PROGRAMS / "driver_app", "getproc", "profile-beside"
        done = record(tmp_path, *command, env=self.environment)
        assert f"counter {report(tmp_path)['launches']}\n" in done.stdout

    def test_events_never_give_a_kernel_the_time_of_another_threads(self, play, tmp_path):
        assert counts(play("shared-stream", "events")) == {"brief": 2000, "lengthy": 2000}
        check_one_after_another(tmp_path)

    @each_timer
    def test_failed_launches_keep_their_errors_and_do_not_count(self, play, timer, tmp_path):
        check_all_timed(play("errors", timer), timer, {"plain": 4})
        failures = Counter()
        for row in trace_format.read(*traces(tmp_path))["failures"]:
            failures[row["kernel"], row["error"]] += row["count"]
        assert (failures["plain", "CUDA_ERROR_INVALID_VALUE"], failures.total()) == (3, 12)

    @pytest.mark.parametrize("timer, how", [("cupti", "getproc"), ("events", "per-thread")])
    def test_calls_that_block_or_are_slow_are_counted(self, play, timer, how, tmp_path):
        play("slow-calls", timer, how)
        trace = trace_format.read(*traces(tmp_path))
        calls, busy_ns = Counter(), Counter()
        for row in trace["activities"]:
            calls[ACTIVITY_KINDS[row["kind"]], row["name"]] += row["count"]
            busy_ns[row["name"]] += row["busy_ns"]
        assert {key: count for key, count in calls.items() if key[0] != "sample"} == {
            ("sync", "cuCtxSynchronize"): 2,
            ("sync", "cuStreamSynchronize"): 10,
            ("copy", "cuMemcpyHtoDAsync"): 10,
            ("copy", "cuMemcpyDtoH"): 1,
            ("allocation", "cuMemAlloc"): 11,
            ("allocation", "cuMemAllocHost"): 1,
            ("allocation", "cuMemFree"): 10,
            ("compile", "cuModuleLoadData"): 1,
            ("compile", "cuModuleGetFunction"): 1,
            ("compile", "cuStreamEndCapture"): 10,
            ("compile", "cuGraphInstantiate"): 10,
            ("compile", "cuGraphExecDestroy"): 10,
        }
        assert busy_ns["cuStreamSynchronize"] > 20e6
        uploads = Counter(row["flags"] for row in trace["launches"] if row["name"] == "HtoD")
        assert uploads == {PAGEABLE: 10, PINNED: 10}
        (fill,) = [row for row in trace["launches"] if row["name"] == "fill"]
        assert fill["flags"] == (0 if how == "per-thread" else LEGACY_STREAM)

    @each_timer
    def test_an_endless_kernel_holds_up_neither_exit_nor_other_records(self, play, timer):
        result = play("endless-exit", timer)
        timed = {kernel["name"]: kernel["timed"] for kernel in result["kernels"]}
        assert timed == {"before": 100, "beside": 200, "endless": 0}
        assert (result["launches"], result["untimed"], result["lost"]) == (301, 1, 0)
        assert "endless" in str(result["unfinished"])

    @each_timer
    def test_an_endless_graph_holds_up_neither_exit_nor_other_records(self, play, timer):
        result = play("endless-graph-exit", timer)
        assert kernel_counts(result) == {"before": 101, "beside": 200, "endless": 1}
        assert ("endless" if timer == "cupti" else "graph") in str(result["unfinished"])

    @each_timer
    def test_a_hung_program_that_is_killed_leaves_all_that_ended(self, play, timer):
        result = play("endless-kill", timer, status=-signal.SIGKILL)
        assert result["by_timer"][timer] == 300
        assert "endless" in str(result["unfinished"])

    def test_events_leave_all_that_ended_unseen_beside_a_hang(self, play):
        result = play("endless-unseen-kill", "events", status=-signal.SIGKILL)
        assert counts(result) == {"beside": 100}

    def test_what_cupti_keeps_back_from_a_killed_program_is_counted(self, play):
        result = play("endless-unseen-kill", "cupti", status=-signal.SIGKILL)
        assert counts(result) == {"beside": 1}
        assert "The last 100 launches are not in this report" in str(result["notes"])

    @each_timer
    def test_work_that_flows_past_an_endless_kernel_is_timed(self, play, timer):
        result = play("endless-beside", timer)
        assert counts(result) == {"before": 100, "beside": 200, "endless": 1, "flowing": 100000}
        assert result["untimed"] < 1100 and result["lost"] == 0
        assert "endless" in str(result["unfinished"])

    @each_timer
    def test_kernels_that_run_for_seconds_are_timed(self, play, timer):
        result = play("lengthy", timer)
        check_all_timed(result, timer, {"brief": 100, "lengthy": 2})
        assert result["unfinished"] == [] and "keeps them back" not in str(result["notes"])

    @each_timer
    def test_nothing_is_lost_at__exit(self, play, timer):
        check_all_timed(play("quick-exit", timer), timer, {"plain": 500})

    @each_timer
    def test_forked_children_end_and_leave_no_trace(self, play, timer, tmp_path):
        check_all_timed(
            play("forks", timer, stderr="driver_app: child\n" * 5), timer, {"plain": 500}
        )
        assert len(traces(tmp_path)) == 1

    def test_a_program_that_launches_nothing_gets_no_file(self, play):
        assert play("idle") is None

    def test_the_apps_own_profiler_has_cupti_from_the_start(self, play):
        check_all_timed(play("profile-all"), "events", {"spin": 50})

    def test_the_apps_own_profiler_takes_cupti_over_midway(self, play):
        result = play("profile-midway")
        assert result["by_timer"] == {"cupti": 300, "events": 600}
        assert (result["untimed"], result["lost"]) == (0, 0)

    def test_a_budget_counts_all_and_times_bursts_and_long_kernels(self, play, tmp_path):
        result = play("loop", env={"KWATCH_BUDGET": "2%"})
        assert (counts(result), result["lost"]) == ({"brief": 50000, "lengthy": 500}, 0)
        timed = {kernel["name"]: kernel["timed"] for kernel in result["kernels"]}
        assert timed["lengthy"] == 500 and 300 < timed["brief"] < 25000

        brief = [row for row in launches(tmp_path) if row["kernel"] == "brief"]
        places = {i % 100 for i, row in enumerate(brief) if i > 10000 and row["timer"] == "events"}
        assert len(places) == 100
        assert median(row["duration_ns"] for row in brief if row["timer"] == "events") >= 20_000

    def test_a_changed_argument_is_found_in_either_form_and_turns_are_none(self, play, tmp_path):
        finding = play("arguments")["findings"][0]
        rows = trace_format.read(*traces(tmp_path))["arguments"]
        changes = {(r["kernel"], r["numbers"], r["addresses"]) for r in rows if r["kind"]}
        assert changes == {("listed", 1, 0), ("packed", 1, 0)}
        assert {r["numbers"] for r in rows if r["kernel"] == "in_turns"} == {1}
        assert (finding["cause"], finding["detail"]) == ("workload", "argument")

    def check_image(self, play, tmp_path, image, flags):
        if not (PROGRAMS / "images" / image).exists():
            pytest.skip("needs nvcc")
        play("image", env={"IMAGE": PROGRAMS / "images" / image})
        rows = trace_format.read(*traces(tmp_path))["launches"]
        assert [row["code_flags"] for row in rows if row["name"] == "spin"] == [flags, flags]
