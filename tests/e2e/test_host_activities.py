"""What the host was doing in the time that it lost: the detail, the line and the advice."""

import json

import pytest
from harness import kwatch, report
from host_stories import (
    ALLOCATION,
    DATA_LOADER,
    FAULTS,
    GC,
    LINE,
    PACKAGES,
    RUNNING,
    SLEEPING,
    STEPS,
    SYNC,
    HostStory,
    training,
)
from pytest import approx
from stories import MS, SECOND, START, THREAD, US


def blamed(finding):
    return finding["cause"], finding["detail"], finding["call_site"]


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_has_its_detail_its_line_and_advice_that_fits(tmp_path, name):
    fault, detail, advice = FAULTS[name]
    finding = training(fault).changes(tmp_path)[0]
    assert blamed(finding) == ("host", detail, f"train.py:{LINE}")
    assert advice in finding["advice"]
    assert finding["explained"] > (0.6 if name == "item" else 0.8)


@pytest.mark.parametrize("name", FAULTS)
def test_diff_names_the_same(tmp_path, name):
    fault, detail, _ = FAULTS[name]
    before = training().write(tmp_path / "before.kwatch")
    after = training(fault, begins=0).write(tmp_path / "after.kwatch")
    change = json.loads(kwatch("diff", "--json", before, after).stdout)["changes"][0]
    assert blamed(change) == ("host", detail, f"train.py:{LINE}")


@pytest.mark.parametrize("name", ["loader", "gil", "malloc", "read", "numpy"])
def test_a_bottleneck_is_what_the_device_waits_for_and_not_work_that_it_hides(tmp_path, name):
    fault, detail, _ = FAULTS[name]
    (finding,) = training(fault, begins=0).report(tmp_path)["findings"]
    assert finding["kind"] == "bottleneck"
    assert blamed(finding) == ("host", detail, f"train.py:{LINE}")


def test_the_text_says_how_long_a_collection_takes_and_what_set_it_off(tmp_path):
    trace = training(FAULTS["gc"][0]).write(tmp_path / "story.kwatch")
    text = " ".join(kwatch("report", trace).stdout.split())
    seconds = text.split("garbage collection, up to ")[1].split(" ms at a time")[0]
    assert float(seconds) == approx(900, rel=0.05)
    assert f"Set off at: train.py:{LINE}" in text


def test_a_healthy_report_lists_what_the_host_does_in_an_iteration(tmp_path):
    result = training().report(tmp_path)
    assert result["findings"] == []
    work, wait = result["host"]
    assert (work["detail"], work["call_site"], work["calls"]) == ("computing", "train.py:20", None)
    assert work["ns"] == approx(12 * MS, rel=0.05)
    assert (wait["name"], wait["call_site"]) == ("cuStreamSynchronize", "train.py:21")
    assert (wait["calls"], wait["ns"]) == approx((1, 4.1 * MS), rel=0.05)


def test_collections_during_another_slowdown_are_a_finding_of_their_own(tmp_path):
    def fault(story, number):
        story.spend(RUNNING, 30 * MS, LINE)
        if number in (170, 215):
            story.spend(GC, 400 * MS, 70)

    step, stalls = training(fault).changes(tmp_path)
    assert blamed(step) == ("host", "computing", f"train.py:{LINE}")
    assert blamed(stalls) == ("host", "gc", "train.py:70")
    assert (step["lost_ns"], stalls["lost_ns"]) == approx((120 * 30 * MS, 800 * MS), rel=0.05)


def test_stalls_that_join_a_slowdown_add_to_its_cost(tmp_path):
    def fault(story, number):
        story.spend(RUNNING, (430 if number in (170, 215) else 30) * MS, LINE)

    (step,) = training(fault).changes(tmp_path)
    assert step["lost_ns"] == approx((120 * 30 + 800) * MS, rel=0.05)


def test_a_worse_spell_within_a_slowdown_is_counted_once(tmp_path):
    def fault(story, number):
        story.spend(RUNNING, (40 if 160 <= number < 200 else 10) * MS, LINE)

    lost = sum(finding["lost_ns"] for finding in training(fault).changes(tmp_path))
    assert lost == approx((120 * 10 + 40 * 30) * MS, rel=0.05)


def test_a_checkpoint_is_not_taken_for_the_copies_that_it_makes(tmp_path):
    def save(story, number):
        for _ in range(300 * (number % 40 == 10)):
            story.sync()
            story.spend(RUNNING, 400 * US, LINE, within=f"{PACKAGES}/torch/serialization.py")

    finding = training(save).changes(tmp_path)[0]
    assert "saves a checkpoint" in finding["headline"]
    assert finding["call_site"] == f"train.py:{LINE}"


def test_small_batches_that_take_about_as_long_as_others_are_no_stalls(tmp_path):
    story = HostStory()
    for number in range(STEPS):
        is_small = number % 29 == 5
        ns = 100 * US if is_small else 3000 * US + number * 7 % 11 * 100 * US
        story.kernel("embed", 100 * US)
        for _ in range(8):
            story.kernel("gemm", ns)
            story.frame["launches"][-1]["grid_x"] = ns // US + number
            story.host += 4 * MS if is_small else 2 * MS
        story.sync()
    assert story.changes(tmp_path) == []


def test_a_new_wait_is_blamed_and_not_the_work_that_it_lays_bare(tmp_path):
    story = HostStory()
    for number in range(STEPS):
        story.step()
        if number >= STEPS // 2:
            story.sync(line=LINE)
        story.spend(RUNNING, 12 * MS, line=20)
        story.host = max(story.host, story.now - 10 * MS)  # the queue is full
    assert blamed(story.changes(tmp_path)[0]) == ("host", "sync", f"train.py:{LINE}")


def test_rest_that_shrinks_does_not_hide_a_new_sleep(tmp_path):
    story, period = HostStory(), SECOND // 25
    for number in range(STEPS):
        story.spend(SLEEPING, START + (number + 1) * period - story.host, 10, "clock_nanosleep")
        story.kernel("resize", MS)
        story.sync(line=11)
        if number >= STEPS // 2:
            story.spend(SLEEPING, 12 * MS, LINE, "read")
        story.step(layers=2)
        story.sync(line=12)
    assert blamed(story.changes(tmp_path)[0]) == ("host", "blocked", f"train.py:{LINE}")


def test_calls_without_a_stack_count_for_the_lines_of_those_with_one(tmp_path):
    def fault(story, number):
        story.call(ALLOCATION, "cuMemFree_v2", 4 * MS, LINE if number % 20 == 0 else None)

    finding = training(fault).changes(tmp_path)[0]
    assert blamed(finding) == ("host", "allocation", f"train.py:{LINE}")
    assert "in an iteration: 0 -> 1," in " ".join(finding["evidence"])


def test_a_thread_that_feeds_another_stream_is_not_blamed_for_waiting_longer(tmp_path):
    def fault(story, _):
        story.activity(SLEEPING, story.host, 14 * MS, 2, "futex", 5, None, thread=77)
        story.spend(RUNNING, 10 * MS, LINE)

    story = HostStory()
    story.beside("prefetch", US, thread=77)
    finding = training(fault, story=story).changes(tmp_path)[0]
    assert blamed(finding) == ("host", "computing", f"train.py:{LINE}")


def test_time_that_no_activity_accounts_for_blames_no_line_of_theirs(tmp_path):
    def unseen(story, _):
        story.host += 5 * MS

    finding = training(unseen).changes(tmp_path)[0]
    assert (finding["cause"], finding["call_site"], finding["explained"]) == ("host", None, None)


def test_a_straggler_has_its_detail_and_line(tmp_path):
    for rank in range(4):
        story = HostStory()
        for _ in range(STEPS):
            if rank == 2:
                story.spend(SLEEPING, 15 * MS, LINE, "futex", DATA_LOADER)
            story.step()
            story.kernel("ncclDevKernel_AllReduce", 100 * US + 15 * MS * (rank != 2))
            story.sync(line=21)
        for key, value in dict(kwatch=0, rank=rank, ranks=4, job="j", epoch_ns=0).items():
            story.add("facts", device=-1, key=key, value=str(value))
        story.write(tmp_path / f"rank{rank}.kwatch")
    finding = report(tmp_path)["findings"][0]
    assert (finding["kind"], finding["process"]) == ("straggler", "rank 2")
    assert blamed(finding) == ("host", "input", f"train.py:{LINE}")


def test_an_iteration_that_stalls_gets_no_more_of_the_waits_that_were_summed(tmp_path):
    story = HostStory()
    for number in range(2000):
        story.step(layers=4, ns=100 * US)
        story.sync(line=21)
        story.host += 4 * MS * (number % 400 == 399)
    rows = story.frame["activities"]
    story.frame["activities"] = [
        first | dict(count=25, duration=last["time"] + last["duration"] - first["time"])
        for first, last in zip(rows[10::25], rows[34::25], strict=False)
    ]
    (stalls,) = story.changes(tmp_path)
    assert (stalls["cause"], stalls["detail"]) == ("host", None)


def on_a_busy_machine(fault):
    """A third of the steps wait for a core, most of them on waking from a wait for the device."""
    story = HostStory()
    for number in range(1200):
        story.step(layers=2, ns=500 * US)
        late = story.noise.expovariate(1 / (2 * MS)) * (story.noise.random() < 1 / 3)
        story.call(SYNC, "clFinish", 5 * US + late * (number % 4 > 0), line=21, waits=True)
        story.spend(RUNNING, late * (number % 4 == 0))
        fault(story, number)
    return story


def test_waits_for_a_core_are_not_requests_and_hide_no_stall(tmp_path):
    story = on_a_busy_machine(lambda s, number: number == 600 and s.spend(SLEEPING, SECOND, LINE))
    result = story.report(tmp_path)
    assert result["iterations"]["paced_by"] is None
    assert blamed(result["findings"][0]) == ("host", "blocked", f"train.py:{LINE}")


@pytest.mark.parametrize(
    "name, detail", [("recapture", "compile"), ("read", "blocked"), ("numpy", "starved")]
)
def test_a_new_build_or_sleep_comes_before_a_lack_of_cores(tmp_path, name, detail):
    story = training(FAULTS[name][0])
    middle = story.frame["launches"][len(story.frame["launches"]) // 2]["call"]
    for time in range(START, story.now, 10 * MS):
        late = max(time - middle, 0) // 2
        story.add("host_samples", time=time, thread=THREAD, cpu_ns=time // 10, run_queue_ns=late)
    assert story.changes(tmp_path)[0]["detail"] == detail


def test_a_step_that_comes_early_is_not_a_bottleneck_as_well(tmp_path):
    def fault(story, number):
        story.spend(SLEEPING, 10 * MS if number >= STEPS // 8 else 500 * US, LINE)

    findings = training(fault, begins=0).report(tmp_path)["findings"]
    assert [finding["kind"] for finding in findings] == ["step"]


def test_a_step_that_begins_with_a_spike_has_not_ended_with_it(tmp_path):
    def allocate(story, number):
        story.call(ALLOCATION, "cuMemAlloc", (70 if number < STEPS // 2 + 12 else 8) * MS, LINE)

    findings = training(allocate).changes(tmp_path)
    assert any(finding["until_ns"] is None for finding in findings)
    lost = 12 * 70 * MS + (STEPS // 2 - 13) * 8 * MS
    assert sum(finding["lost_ns"] for finding in findings) == approx(lost, rel=0.05)


def test_allocations_that_make_a_round_period_are_no_clock(tmp_path):
    def allocate(story, number):
        story.call(ALLOCATION, "cuMemAlloc", START + (number + 1) * 20 * MS - story.host, LINE)

    result = training(allocate, begins=0).report(tmp_path)
    assert result["iterations"]["paced_by"] is None
    assert blamed(result["findings"][0]) == ("host", "allocation", f"train.py:{LINE}")
