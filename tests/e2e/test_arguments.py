"""Which argument of a slower kernel changed, and what must not be taken for such a change."""

import json
import sys

import made_runs
import pytest
import trace_format
from harness import DATA, ROOT, kwatch, record, report, run, traces
from made_runs import MS, SECOND, slower, steady

SAMPLED, CHANGED = range(2)
SECONDS, ONSET = 12, 6
THIRD = 0b100
IN_GRAPH, ALLOCATION = 1, 2
UNCHANGED = "its arguments did not change, so look at the data"


def row(kind, begin, length, **fields):
    times = dict(time=int((begin + 1) * SECOND), duration=int(length * SECOND))
    return dict(kind=kind, kernel="solve", blocks=8) | times | fields


def change(at, **masks):
    return row(CHANGED, at - 0.05, 0.1, **(masks or dict(numbers=THIRD)))


def write(path, *changes, time=None, samples=20, varied=0, lead=0, lane=None, **options):
    """`solve` takes `time`, and is called `lead` seconds before it runs. `varied` is a mask of the
    numbers that are not constant, besides those that change."""
    kernels = dict(solve=time or slower(ONSET), other=steady)
    frames = made_runs.frames(SECONDS, kernels, **dict(with_clocks=False) | options)
    for second, frame in enumerate(frames):
        summary = row(SAMPLED, second - lead, 1, samples=samples, numbers=varied, addresses=0)
        own = [c for c in changes if 0 <= c["time"] + c["duration"] - summary["time"] < SECOND]
        for mask in "numbers", "addresses":
            for each in own:
                summary[mask] |= each.get(mask, 0)
        frame["arguments"] = [summary, *own]
        for launch in frame["launches"]:
            launch |= dict(call=launch["call"] - int(lead * SECOND), grid_y=1, grid_z=1)
            launch |= lane or {}
    return trace_format.write(path, *frames)


@pytest.fixture
def first(tmp_path):
    return lambda *changes, **how: report(write(tmp_path / "t.kwatch", *changes, **how))[
        "findings"
    ][0]


def named(finding):
    return finding["cause"], finding["detail"]


def test_an_argument_that_changed_at_that_moment_is_the_cause(first):
    finding = first(change(ONSET))
    assert named(finding) == ("workload", "argument")
    assert finding["headline"].endswith("its 3rd argument changed at that moment")


def test_several_arguments_are_listed(first):
    assert "1st, 2nd and 12th arguments" in first(change(ONSET, numbers=0x803))["headline"]
    assert "1st, 2nd, 3rd and 5 other arguments" in first(change(ONSET, numbers=0xFF))["headline"]


def test_a_change_is_placed_by_the_call_and_not_by_the_start(first):
    assert named(first(change(ONSET - 0.9), lead=0.9)) == ("workload", "argument")
    assert first(change(ONSET), lead=0.9)["cause"] == "unexplained"


def test_with_the_same_arguments_the_data_is_suspected(first):
    finding = first(time=slower(ONSET, factor=2))
    assert finding["cause"] == "unexplained" and finding["headline"].endswith(UNCHANGED)
    assert "a change of its arguments" in finding["ruled_out"] and "buffers" in finding["advice"]


def test_the_data_is_not_suspected_of_what_unrecorded_clocks_can_do(first):
    finding = first(time=slower(ONSET, factor=1.2))
    assert finding["headline"].endswith("no cause found") and "arguments" not in finding["advice"]


def test_a_change_at_another_moment_explains_nothing(first):
    assert first(change(ONSET - 3))["cause"] == "unexplained"


def test_an_argument_that_keeps_changing_explains_nothing(first):
    assert first(*(change(i / 4) for i in range(1, 4 * SECONDS)))["cause"] == "unexplained"


def test_a_counter_is_not_ruled_out(first):
    finding = first(time=slower(ONSET, factor=2), varied=0b10)
    assert "its steady arguments did not change" in finding["headline"]
    assert any(text.startswith("its 2nd argument") for text in finding["unknown"])


def test_an_episode_needs_the_argument_to_change_back(first):
    episode = slower(4, 8)
    assert named(first(change(4), change(8), time=episode)) == ("workload", "argument")
    assert first(change(4), time=episode)["cause"] == "unexplained"


def test_a_drift_needs_the_argument_to_go_on_changing(first):
    def drift(seconds):
        return 1 + max(seconds - 4, 0) / 8

    assert named(first(change(4), time=drift, varied=THIRD)) == ("workload", "argument")
    assert named(first(*map(change, range(4, SECONDS)), time=drift)) == ("workload", "argument")
    assert first(change(9), time=drift)["cause"] == "unexplained"
    assert first(time=drift, varied=THIRD)["cause"] == "unexplained"


def test_clocks_that_explain_it_come_before_a_coincidence(first):
    finding = first(change(ONSET), with_clocks=True)
    assert finding["cause"] == "clocks" and "3rd argument" in " ".join(finding["evidence"])


def test_another_buffer_is_called_that(first):
    finding = first(change(ONSET, addresses=1), time=slower(ONSET, factor=2))
    assert finding["detail"] == "argument" and "to point to other memory" in finding["headline"]


@pytest.mark.parametrize(
    "how, why",
    [(dict(samples=1), "too few"), (dict(lane=dict(flags=IN_GRAPH)), "not recorded in a graph")],
)
def test_what_was_not_sampled_is_unknown(first, how, why):
    finding = first(time=slower(ONSET, factor=2), **how)
    assert any(text.startswith(f"its arguments ({why}") for text in finding["unknown"])
    assert "arguments" not in finding["headline"] + str(finding["ruled_out"])


def test_in_an_older_trace_arguments_are_unknown(tmp_path):
    trace = made_runs.write(tmp_path / "t.kwatch", SECONDS, dict(solve=slower(ONSET)))
    assert "its arguments (not recorded)" in report(trace)["findings"][0]["unknown"]


def test_diff_watch_and_copies_say_the_same(tmp_path):
    before = write(tmp_path / "a.kwatch", time=steady)
    after = write(tmp_path / "b.kwatch", change(ONSET))
    changes = json.loads(kwatch("diff", "--json", before, after).stdout)["changes"]
    assert named(changes[0]) == ("workload", "argument")
    assert "its 3rd argument changed" in " ".join(kwatch("watch", "--once", after).stdout.split())
    kwatch("redact", after, "--key", tmp_path / "key", "-o", tmp_path / "safe.kwatch")
    kwatch("convert", after, "-o", tmp_path / "b.csv")
    for copy in "safe.kwatch", "b.csv":
        assert named(report(tmp_path / copy)["findings"][0]) == ("workload", "argument")


def growing_run(path, gap, kernel, allocates=False):
    """`gap` and `kernel` give, for each step, the time before `append` and its own."""
    launches, calls, now = [], [], SECOND
    for step in range(500):
        if allocates:
            calls.append(
                dict(time=now, duration=9000, busy_ns=9000, count=1, kind=ALLOCATION, stack_ns=None)
            )
        for name, idle, duration in ("model", 0, 10 * MS), ("append", gap(step), kernel(step)):
            now += idle + 3000 + step % 7 * 100
            times = dict(call=now - 3000, start=now, duration=duration + 10_000 + step % 5 * 100)
            launches.append(dict(name=name, timer=made_runs.CUPTI, grid_x=8, block_x=64) | times)
            now += times["duration"]
    return report(trace_format.write(path, dict(launches=launches, activities=calls)))["findings"]


def growing(step):
    return 10_000 * step


def nothing(_step):
    return 0


def test_host_time_that_grows_with_a_kernel_is_the_workloads(tmp_path):
    (finding,) = growing_run(tmp_path / "t.kwatch", growing, growing)
    assert (finding["cause"], finding["kernels"][0]) == ("workload", "append")
    assert finding["lost_ns"] == pytest.approx(500 * 5 * MS, rel=0.15)
    assert growing_run(tmp_path / "t.kwatch", growing, nothing)[0]["cause"] == "host"


@pytest.mark.parametrize("allocates, cause", [(True, "workload"), (False, "unexplained")])
def test_allocations_that_cost_nothing_still_show_growing_work(tmp_path, allocates, cause):
    assert growing_run(tmp_path / "t.kwatch", nothing, growing, allocates)[0]["cause"] == cause


def test_stalls_before_a_growing_kernel_belong_to_it():
    """torch.cat onto one tensor in a loop, on an H200. PyTorch frees its pool five times."""
    (finding,) = report(DATA / "growing_tensor.kwatch")["findings"]
    assert (finding["kind"], finding["cause"]) == ("drift", "workload")
    assert finding["lost_ns"] == pytest.approx(1.01 * SECOND, rel=0.2)  # by the program's own clock


@pytest.mark.parametrize("fault", ["argument", "data"])
def test_an_opencl_program(tmp_path, fault):
    record(tmp_path, sys.executable, ROOT / "tests/context/arguments.py", fault)
    rows = trace_format.read(*traces(tmp_path))["arguments"]
    changes = [(r["numbers"], r["addresses"]) for r in rows if r["kind"] == CHANGED]
    assert changes == ([(THIRD, 0)] if fault == "argument" else [])
    varied = {(r["numbers"], r["addresses"]) for r in rows if r["kind"] == SAMPLED}
    assert varied == {(THIRD if fault == "argument" else 0, 1)}
    # On a busy machine another cause may come first, but the evidence stays.
    said = str(report(tmp_path)["findings"])
    assert ("3rd argument" if fault == "argument" else "a change of its arguments") in said


def test_arguments_are_not_kept_for_every_kernel_object_that_there_ever_was(tmp_path):
    command = sys.executable, ROOT / "tests/context/kernel_objects.py", "20000"
    assert int(record(tmp_path, *command).stdout) - int(run(*command).stdout) < 1000
