"""What is a finding, and what is only the way that a program or its recording works."""

import math

import pytest
from harness import DATA, report
from pytest import approx
from stories import EVENTS, MS, SECOND, STILL_RUNNING, TIMER_CHANGE, US, Story

STEP = "step", "duration", "unexplained"


def loop(seconds=2, **kernels):
    """Each kernel is a function of the story and the pass, and gives a duration."""
    story = Story()
    for number in story.passes(seconds):
        for name, duration in kernels.items():
            story.launch(name, duration(story, number))
    return story


def test_kernels_that_change_together_and_come_back_are_one_finding(tmp_path):
    def slowed(ns):
        return lambda story, number: ns * (1.5 if 300 <= number < 600 else 1)

    story = loop(a=slowed(MS), b=slowed(400 * US), c=lambda *_: 200 * US)
    finding = story.finding(tmp_path, *STEP)
    assert finding["kernels"] == ["a", "b"]
    assert (finding["at_launch"], finding["until_launch"]) == (300, 600)
    assert finding["lost_ns"] == approx(300 * 700 * US, rel=0.02)


@pytest.mark.parametrize(
    ("usual", "slow", "other"),
    [(MS, 1.02 * MS, MS), (4 * US, 4.8 * US, 20 * US), (10 * US, 15 * US, 5 * MS)],
    ids=["under 3%", "under 1 us", "under 0.1% of the run"],
)
def test_a_change_that_does_not_matter_is_none(tmp_path, usual, slow, other):
    story = Story()
    for number in range(600):
        story.launch("a", slow if number >= 300 else usual)
        story.launch("b", other)
    assert story.findings(tmp_path) == []


def test_a_step_on_top_of_a_drift_is_a_finding_of_its_own(tmp_path):
    story = loop(a=lambda story, number: MS * (1 + number / 4000 + 0.2 * (number >= 700)))
    kinds = {f["kind"]: f for f in story.report(tmp_path)["findings"]}
    assert set(kinds) == {"drift", "step"} and kinds["step"]["at_launch"] == 700


def test_a_curved_ramp_is_one_drift(tmp_path):
    story = loop(4, a=lambda story, _: MS * (1.3 - 0.3 * math.exp(-max(story.seconds - 1, 0))))
    finding = story.finding(tmp_path, "drift", "duration", "unexplained")
    assert finding["at_ns"] == approx(SECOND, abs=0.2 * SECOND)
    assert finding["ratio"] == approx(1.27, abs=0.03)


def test_a_fall_reads_as_the_slow_time_before_it(tmp_path):
    finding = loop(a=lambda _, number: MS * (2 if number < 400 else 1)).finding(tmp_path, *STEP)
    assert finding["headline"].startswith("Slower until 80")
    assert finding["ratio"] == approx(0.5, rel=0.01)


def test_slow_first_launches_are_a_warm_up_unless_the_range_starts_later(tmp_path):
    story = loop(a=lambda _, number: 20 * MS if number < 2 else MS)
    assert story.finding(tmp_path, "warmup", "duration", "first_use")["until_launch"] == 2
    assert story.report(tmp_path, "--from", "0.5")["findings"] == []


def test_outliers_have_a_rate_a_period_and_the_worst_few(tmp_path):
    story = loop(a=lambda _, n: 9 * MS if n == 550 else 5 * MS if n % 100 == 50 else MS)
    finding = story.finding(tmp_path, "outliers", "duration", "unexplained")
    assert finding["period_ns"] == approx(104.5 * MS, rel=0.01)
    assert finding["rate"] == approx(0.01, rel=0.05)
    assert finding["worst"][0]["at_launch"] == 550


def test_jitter_says_how_wide_it_is_at_each_size_and_that_it_comes_in_runs(tmp_path):
    story, slow = Story(), False
    for _ in story.passes(4):
        slow ^= story.noise.random() < 0.1
        for size in (1, 16):
            story.launch("a", size * 200 * US + slow * 80 * US, grid_x=size)
    evidence = " ".join(story.finding(tmp_path, "modes", "duration", "unexplained")["evidence"])
    assert "in runs" in evidence and "At grid 1x" in evidence and "At grid 16x" in evidence


def layers(story, slow_layer=None, count=6):
    """One kernel, with one shape and one predecessor, at three costs."""
    story.launch("embed", 50 * US)
    for layer in range(count):
        story.launch("norm", 20 * US)
        story.launch("gemm", (100, 300, 180)[layer % 3] * US * (1.3 if layer == slow_layer else 1))


def test_levels_that_repeat_with_the_loop_are_structure_even_if_passes_are_cut_short(tmp_path):
    story = Story()
    for number in story.passes(2):
        layers(story, count=4 if number % 400 == 399 else 6)
    assert story.findings(tmp_path) == []


def test_a_step_in_one_layer_is_found_among_the_others(tmp_path):
    story = Story()
    for number in story.passes(2):
        layers(story, slow_layer=4 if number >= 700 else None)
    finding = story.finding(tmp_path, *STEP)
    assert finding["at_launch"] == 700 * 6 + 4 and finding["ratio"] == approx(1.3, rel=0.01)


def test_a_step_is_found_where_each_shape_has_only_a_few_launches(tmp_path):
    story = Story()
    for number in range(2000):
        length = story.noise.randrange(200, 500)
        story.launch("a", length * US * (1.1 if number >= 1200 else 1), grid_x=length)
    finding = story.finding(tmp_path, *STEP)
    assert finding["at_launch"] == approx(1200, abs=10) and finding["ratio"] == approx(
        1.1, rel=0.02
    )


def test_levels_that_follow_requests_are_structure(tmp_path):
    story = Story()
    for _ in story.passes(3):
        length = story.noise.randrange(100, 800)
        story.launch("prefill", length * 4 * US, grid_x=length)
        for token in range(story.noise.randrange(100, 300)):
            story.launch("attention", (length + token) * 0.3 * US)
            story.launch("mlp", 400 * US)
    assert story.findings(tmp_path) == []


def test_a_phase_with_other_kernels_and_gaps_is_no_step(tmp_path):
    story = Story()
    for _ in story.passes(1):
        story.launch("train", MS)
    for _ in story.passes(2):
        story.launch("evaluate", 300 * US, gap=MS)
    assert story.findings(tmp_path) == []


def test_gaps_that_only_make_up_for_a_slower_kernel_are_no_second_finding(tmp_path):
    story = Story()
    for number in story.passes(2):
        ns = 600 * US if number >= 900 else 300 * US
        story.launch("a", ns, gap=MS - ns)
    story.finding(tmp_path, *STEP)


def test_a_change_of_timer_is_a_note_and_no_step(tmp_path):
    story = Story()
    for number in range(4000):
        if number == 2000:
            story.timer = EVENTS
            story.span(TIMER_CHANGE, 0, "the app started CUPTI")
        story.launch("a", 20 * US + 3 * US * (number >= 2000), queued=True)
    result = story.report(tmp_path)
    assert result["findings"] == [] and "the app started CUPTI" in " ".join(result["notes"])


def test_a_hole_is_no_gap(tmp_path):
    story = loop(1, a=lambda *_: MS)
    story.add("losses", until=story.now + SECOND, launches=1000, **{"from": story.now})
    story.now += SECOND
    for _ in story.passes(3):
        story.launch("a", MS)
    result = story.report(tmp_path)
    assert (result["findings"], result["lost"]) == ([], 1000)


def test_under_a_budget_a_step_is_found_and_costed_however_uneven_the_bursts(tmp_path):
    story = Story()
    for number in range(6000):
        timed = number % 200 < (100 if number < 3000 else 20)
        story.launch("a", 150 * US if number >= 3000 else 100 * US, timed=timed)
    finding = story.finding(tmp_path, *STEP)
    assert finding["at_launch"] == 3000
    assert finding["lost_ns"] == approx(3000 * 50 * US, rel=0.1)
    assert story.report(tmp_path)["kernels"][0]["total_ns"] == approx(750 * MS, rel=0.03)


@pytest.mark.parametrize("first", [2850, 3000, 3140])
def test_steps_between_two_bursts_are_placed_by_the_count_of_untimed_launches(tmp_path, first):
    story, moments = Story(), []
    for number in range(9000):
        moments.append(story.seconds)
        is_slow = first <= number < first + 2400
        story.launch("a", 300 * US if is_slow else 100 * US, timed=number % 400 < 40)
    finding = story.finding(tmp_path, *STEP)
    assert finding["at_launch"] == approx(first, abs=3)
    assert finding["at_ns"] / SECOND == approx(moments[first], abs=0.001)
    assert finding["until_ns"] / SECOND == approx(moments[first + 2400], abs=0.001)


@pytest.mark.parametrize("seed", range(6))
def test_long_stalls_are_not_lost_among_a_restless_hosts_gaps(tmp_path, seed):
    story, busy = Story(), False
    story.noise.seed(seed)
    for number in range(6500):
        busy ^= story.noise.random() < 1 / 150
        gap = story.noise.expovariate(1) * (80 * US if busy else 8 * US)
        story.launch("a", US, gap=200 * MS if number % 1000 == 999 else gap)
    first, *others = story.report(tmp_path)["findings"]
    assert (first["kind"], first["metric"]) == ("outliers", "gap")
    assert first["lost_ns"] + sum(each["lost_ns"] for each in others) < 1.6 * SECOND
    assert first["lost_ns"] > 1.19 * SECOND


def test_few_launches_are_not_called_healthy(tmp_path):
    result = loop(0.01, a=lambda *_: MS).report(tmp_path)
    assert "Too few" in result["verdict"] and result["sensitivity"] is None


def test_a_kernel_that_was_not_seen_to_end_is_named(tmp_path):
    story = loop(0.1, a=lambda *_: MS)
    story.span(STILL_RUNNING, 2 * SECOND, "hang")
    assert "hang was still running 2.00 s after its call" in " ".join(
        story.report(tmp_path)["notes"]
    )


RECORDED = {
    # By its own launches a token goes from 2.1 to 3.2 ms, all of it on the host.
    "decoding": [("step", "gap", "host"), ("bottleneck", "gap", "host")],
    "power": [("step", "duration", "power_cap")],
    "sudden": [("step", "duration", "other_process")],
    "swings": [("modes", "duration", "overlap")],
}


@pytest.mark.parametrize("name", RECORDED)
def test_recordings_from_a_real_gpu(name):
    findings = report(DATA / f"h200_{name}.kwatch")["findings"]
    assert [(f["kind"], f["metric"], f["cause"]) for f in findings] == RECORDED[name]


def test_a_healthy_run_says_what_would_have_been_seen(tmp_path):
    assert "would have been seen" in loop(a=lambda *_: MS).report(tmp_path)["verdict"]


def test_a_brief_overshoot_is_not_the_level_from_which_the_next_step_is_measured(tmp_path):
    def level(_, number):
        return MS * (
            1 if number < 300 else 1.25 if number < 315 else 1.18 if number < 1200 else 1.4
        )

    ratios = [f["ratio"] for f in loop(2.5, a=level).report(tmp_path)["findings"]]
    assert sorted(ratios) == approx([1.18, 1.4 / 1.18], rel=0.005)


def staircase(folder, *stairs):
    """The findings of a kernel of 1 ms that holds each level for so many launches, in order."""
    story = Story()
    for level, launches in stairs:
        for _ in range(launches):
            story.launch("a", level * MS)
    return sorted(story.changes(folder), key=lambda finding: finding["at_launch"])


def test_a_step_that_begins_with_a_spike_has_the_size_of_the_level_that_lasts(tmp_path):
    stairs = (1, 800), (1.4, 40), (1.2, 700), (1.4, 100), (1.2, 300)
    step, *later = staircase(tmp_path, *stairs)
    assert (step["at_launch"], step["until_launch"]) == (800, None)
    assert step["ratio"] == approx(1.2, rel=0.01)
    assert all(finding["ratio"] > 1 for finding in later)


def test_a_run_that_stays_slow_to_its_end_has_not_recovered(tmp_path):
    findings = staircase(tmp_path, (1, 500), (2.85, 400), (1.3, 250))
    assert (findings[0]["at_launch"], findings[0]["until_launch"]) == (500, None)
    assert sum(f["lost_ns"] for f in findings) == approx((1.85 * 400 + 0.3 * 250) * MS, rel=0.03)


def test_a_costly_spike_does_not_hide_the_slowdown_that_outlasts_it(tmp_path):
    findings = staircase(tmp_path, (1, 500), (2.85, 70), (1.25, 400))
    assert [f["ratio"] for f in findings if f["until_launch"] is None] == approx([1.25], rel=0.01)
    assert sum(f["lost_ns"] for f in findings) == approx((1.85 * 70 + 0.25 * 400) * MS, rel=0.03)


def test_a_slowdown_that_eases_for_a_while_is_one_finding(tmp_path):
    (finding,) = staircase(tmp_path, (1, 500), (2, 300), (1.6, 150), (2, 300))
    assert (finding["at_launch"], finding["until_launch"]) == (500, None)
    assert finding["lost_ns"] == approx((600 + 0.6 * 150) * MS, rel=0.03)
