"""The program's own pace: its iterations, where their time goes, and what changes them."""

import math
import random

import pytest
import trace_format
from harness import DATA, kwatch, report
from host_stories import SLEEPING, HostStory
from pytest import approx
from stories import (
    COPY,
    EVENTS,
    IN_GRAPH,
    LEFT_OUT,
    MS,
    RECORDER,
    SECOND,
    START,
    THREAD,
    TIMER_CHANGE,
    US,
    Story,
)


def layers(story, count=6, ns=200 * US, **first):
    story.launch("embed", 50 * US, **first)
    for _ in range(count):
        story.launch("norm", 20 * US)
        story.launch("gemm", ns)


def steps(count, before=lambda story, number: 0, after=lambda story, number: None):
    """`before` gives the host's time ahead of a step, and `after` may launch more."""
    story = Story()
    for number in range(count):
        layers(story, gap=before(story, number))
        after(story, number)
    return story


def parts(account):
    return {part["what"]: part["ns"] for part in account}


def only(result):
    (finding,) = result["findings"]
    return finding


def test_an_iteration_is_a_step_and_not_a_layer(tmp_path):
    iterations = steps(200).report(tmp_path)["iterations"]
    assert iterations["count"] == 200
    assert iterations["p50_ns"] == approx(1435 * US, rel=0.002)
    assert iterations["p50_ns"] <= iterations["p99_ns"] <= iterations["max_ns"] < 1450 * US


def test_a_kernel_that_logs_now_and_then_marks_no_loop(tmp_path):
    story = Story()
    for number in range(400):
        for kernel in range(20):
            story.launch(f"k{kernel}", 50 * US)
        if number % 10 == 0:
            story.launch("log", 5 * US)
    assert story.report(tmp_path)["iterations"]["count"] == 400


def test_a_loop_whose_rarest_kernel_runs_five_times_a_step(tmp_path):
    story = Story()
    for _ in range(100):
        for _ in range(5):
            story.launch("forward", 100 * US)
        for _ in range(5):
            story.launch("backward", 200 * US)
    assert story.report(tmp_path)["iterations"]["count"] == 100


def test_a_loop_is_followed_through_many_windows_and_rounds(tmp_path):
    path = tmp_path / "long.csv"
    now, rows = 0, ["launch_ns,start_ns,duration_ns,kernel"]
    for number in range(300_000):
        now += 400 * MS * (number == 123_456) + 50 * US * (number >= 250_000)
        for kernel in "ab":
            rows.append(f"{now},{now + 5 * US},{100 * US},{kernel}")
            now += 105 * US
    path.write_text("\n".join(rows))
    result = report(path)
    assert result["iterations"]["count"] == 300_000
    assert result["iterations"]["worst"][0]["number"] == 123_456
    costs = {f["kind"]: f["lost_ns"] for f in result["findings"]}
    assert costs == approx(dict(step=50_000 * 50 * US, outliers=400 * MS), rel=0.01)


def test_a_program_without_a_loop_has_no_iterations_but_an_account(tmp_path):
    story = Story()
    for number in range(200):
        story.launch(f"k{number}", MS)
    result = story.report(tmp_path)
    assert result["iterations"] is None
    assert parts(result["time"])["kernels"] == approx(200 * MS, rel=0.01)


def test_the_account_adds_up_and_each_part_is_what_happened(tmp_path):
    story = Story()
    for number in range(100):
        story.launch("a", MS, gap=30 * US)
        story.beside("DtoH", 400 * US, kind=COPY, bytes=4_000_000)
        story.launch("b", 300 * US, wait=0)
        story.now += 101 * US
        if number == 40:
            story.span(RECORDER, 2 * MS)
            story.now += 2 * MS
        if number == 60:
            story.add("losses", until=story.now + 9 * MS, launches=9, **{"from": story.now})
            story.now += 9 * MS
    result = story.report(tmp_path)
    time = parts(result["time"])
    assert sum(time.values()) == approx(result["until_ns"] - result["from_ns"], abs=len(time))
    expected = dict(kernels=130, transfers=10.1, waiting=0.5, host=2.94, kwatch=2, hole=9.03)
    assert {what: ns / MS for what, ns in time.items()} == approx(expected, rel=0.02)
    (copies,) = result["copy_sizes"]
    assert (copies["count"], copies["gb_per_s"]) == (100, approx(10))


def test_kwatchs_own_time_does_not_hide_the_stall_before_it(tmp_path):
    def collect(story, number):
        if number == 300:
            story.now += 1100 * MS
            story.span(RECORDER, 120 * US)
            story.now += 120 * US
        return 0

    finding = only(steps(600, collect).report(tmp_path))
    assert (finding["kind"], finding["cause"], finding["occurrences"]) == ("outliers", "host", 1)
    assert finding["lost_ns"] == approx(1100 * MS, abs=20 * US)


def test_the_verdict_opens_with_the_pace_and_the_account_says_what_grew(tmp_path):
    story = steps(600, lambda _, number: 500 * US * (number >= 300))
    result = story.report(tmp_path)
    assert result["verdict"].startswith("An iteration took 1.4")
    assert "and takes 1.94 ms from 43" in result["verdict"]
    finding = only(result)
    assert finding["lost_ns"] == approx(300 * 500 * US, rel=0.01)
    assert parts(finding["iteration"]["time_after"])["host"] == approx(500 * US, rel=0.01)
    text = kwatch("report", tmp_path / "story.kwatch").stdout
    assert "the host has not launched yet 0 ns 500 us" in " ".join(text.split())


@pytest.mark.parametrize("workers", [2, 4, 8, 12])
def test_a_loader_that_stalls_every_few_steps_is_a_step_or_a_bottleneck(tmp_path, workers):
    def loader(first):
        return lambda _, number: 12 * MS * (number >= first and number % workers == 0)

    finding = only(steps(960, loader(480)).report(tmp_path))
    assert (finding["kind"], finding["cause"]) == ("step", "host")
    assert finding["lost_ns"] == approx(480 / workers * 12 * MS, rel=0.03)
    assert finding["at_ns"] == approx(480 * 1435 * US, abs=3 * MS)

    finding = only(steps(960, loader(0)).report(tmp_path))
    assert (finding["kind"], finding["cause"]) == ("bottleneck", "host")
    assert finding["lost_ns"] == approx(960 / workers * 12 * MS, rel=0.03)


@pytest.mark.parametrize("condition, status", [("any", 0), ("host,1%", 0), ("bottleneck", 1)])
def test_a_bottleneck_fails_a_gate_only_by_name(tmp_path, condition, status):
    story = steps(300, lambda story, _: story.noise.gauss(700, 30) * US)
    assert "Healthy" not in story.report(tmp_path)["verdict"]
    kwatch("report", "--fail-on", condition, tmp_path / "story.kwatch", status=status)


def test_a_group_of_kernels_that_replaces_another_is_one_finding(tmp_path):
    def attention(story, number):
        for name in ["scores", "softmax", "mix"] if number >= 200 else ["flash"]:
            story.launch(name, 400 * US)

    finding = only(steps(400, after=attention).report(tmp_path))
    assert (finding["kind"], finding["cause"]) == ("step", "kernel_choice")
    assert finding["lost_ns"] == approx(200 * 810 * US, rel=0.02)


def test_a_copy_that_stops_overlapping_is_serialized(tmp_path):
    def download(story, number):
        story.beside("DtoH", 300 * US, kind=COPY, bytes=1 << 24)
        story.now += 301 * US * (number >= 200)

    finding = only(steps(400, after=download).report(tmp_path))
    assert finding["cause"] == "serialized"
    assert finding["lost_ns"] == approx(200 * 300 * US, rel=0.03)


def test_slower_copies_are_a_finding(tmp_path):
    def upload(story, number):
        story.launch("HtoD", (2 if number >= 200 else 0.3) * MS, kind=COPY, bytes=1 << 24)

    finding = only(steps(400, after=upload).report(tmp_path))
    assert finding["cause"] == "transfer"
    assert finding["lost_ns"] == approx(200 * 1.7 * MS, rel=0.02)


def test_a_shape_that_makes_a_kernel_far_slower_is_a_finding(tmp_path):
    def laplace(story, number):
        block = 1 if number >= 200 else 128
        story.launch("laplace", 2 * MS / block, grid_x=65536 // block, block_x=block)

    finding = only(steps(400, after=laplace).report(tmp_path))
    assert (finding["cause"], finding["detail"]) == ("workload", "shape")
    assert finding["kernels"][0] == "laplace"


def test_kinds_of_iteration_that_take_turns_are_judged_apart(tmp_path):
    def run(slower):
        story = Story()
        for number in range(2400):
            batch = (1, 8, 2, 4)[number // 150 % 4]
            story.launch("scale", 30 * batch * US, grid_x=batch, gap=slower * (number >= 1200))
            story.launch("gemv", 100 * batch * US)
        return story

    assert run(0).findings(tmp_path) == []
    finding = run(60 * US).finding(tmp_path, "step", "gap", "host")
    assert finding["lost_ns"] == approx(1200 * 60 * US, rel=0.05)


def test_a_kernel_that_slows_where_the_host_is_the_limit_costs_nothing(tmp_path):
    story = Story()
    for number in range(1000):
        for kernel in range(12):
            tick = story.now + 100 * US
            story.launch(f"k{kernel}", (60 if kernel == 3 and number >= 500 else 30) * US)
            story.now = tick
    finding = story.finding(tmp_path, "step", "duration", "unexplained")
    assert (finding["kernels"], finding["lost_ns"]) == (["k3"], 0)
    assert "the host" in " ".join(finding["evidence"])


def frames(count=240, stall=lambda number: 0, late=lambda number: 0):
    story, period = Story(), SECOND / 60
    for number in range(count):
        due = START + number * period + story.noise.expovariate(1 / (30 * US))
        story.now = max(story.now, int(due + late(number)))
        story.launch("denoise", 1500 * US, range=f"frame {number}")
        story.launch("edges", 300 * US, gap=stall(number), range=f"frame {number}")
    return story


def test_a_program_that_rests_until_its_next_frame_is_healthy(tmp_path):
    result = frames().report(tmp_path, "--deadline", "16.7ms", "--fail-on", "any")
    iterations = result["iterations"]
    assert "Healthy" in result["verdict"] and result["findings"] == []
    assert (iterations["paced_by"], iterations["count"]) == ("clock", 240)
    assert iterations["period_ns"] == approx(SECOND / 60, rel=0.001)
    assert iterations["p99_ns"] == approx(1810 * US, rel=0.02)
    (frame,) = result["ranges"]
    assert (frame["name"], frame["count"]) == ("frame #", 240)
    assert frame["p50_ns"] == approx(1810 * US, rel=0.01)


@pytest.mark.parametrize("how", ["stall", "late"])
def test_frames_that_miss_the_deadline_are_counted_and_named(tmp_path, how):
    story = frames(**{how: lambda number: {47: 15.5 * MS, 118: 15.2 * MS}.get(number, 0)})
    findings = {f["kind"]: f for f in story.report(tmp_path, "--deadline", "16.7ms")["findings"]}
    assert findings["outliers"]["lost_ns"] == approx(30.7 * MS, rel=0.02)
    assert (findings["deadline"]["occurrences"], findings["deadline"]["lost_ns"]) == (2, 0)
    worst = [(each["number"], each["range"]) for each in findings["deadline"]["worst_iterations"]]
    assert worst == [(47, "frame 47"), (118, "frame 118")]
    path = tmp_path / "story.kwatch"
    for deadline, status in (("16.7ms", 1), ("20ms", 0)):
        kwatch("report", "--deadline", deadline, "--fail-on", "deadline", path, status=status)


@pytest.mark.parametrize(
    "arguments, words",
    [(["--deadline", "soon"], "'soon'"), (["--fail-on", "deadline"], "--deadline")],
)
def test_a_deadline_that_cannot_be_held_to_is_refused(tmp_path, arguments, words):
    path = trace_format.write(tmp_path / "story.kwatch", frames().frame)
    assert words in kwatch("report", *arguments, path, status=2).stderr


@pytest.mark.parametrize("skips_frames", [False, True])
@pytest.mark.parametrize("begins", [60, 300, 500])
def test_a_program_that_overruns_its_period_loses_the_whole_delay(tmp_path, skips_frames, begins):
    story, period, delay = Story(), SECOND / 30, 37 * MS
    for number in range(600):
        tick = math.ceil((story.now - START) / period) if skips_frames else number
        due = START + tick * period + story.noise.expovariate(1 / (30 * US))
        story.now = max(story.now, int(due))
        story.launch("denoise", 8 * MS)
        story.launch("edges", 2 * MS, gap=delay * (number >= begins))
    result = story.report(tmp_path)
    assert (result["iterations"]["paced_by"], only(result)["kind"]) == ("clock", "step")
    assert only(result)["lost_ns"] == approx((600 - begins) * delay, rel=0.02)


@pytest.mark.parametrize("period", [2252 * US, 2520 * US, 4210 * US, 5080 * US, 10_110 * US])
def test_a_steady_loop_whose_period_is_nearly_round_follows_no_clock(tmp_path, period):
    for seed in range(10):  # the starts of one run in five keep their phase by chance
        story = Story(noise=random.Random(seed))
        for _ in range(80):
            layers(story, gap=period - 1435 * US)
        assert story.report(tmp_path)["iterations"]["paced_by"] != "clock"


def test_a_fixed_sleep_that_makes_a_round_period_by_chance_is_no_clock(tmp_path):
    story = HostStory()
    for _ in range(300):
        story.step(layers=2, ns=story.noise.gauss(2 * MS, 30 * US))
        story.sync(line=12)
        story.spend(SLEEPING, story.noise.gauss(5940 * US, 20 * US), 13, "clock_nanosleep")
    result = story.report(tmp_path)
    assert result["iterations"]["p50_ns"] == approx(10_060 * US, rel=0.002)
    assert (result["iterations"]["paced_by"], only(result)["kind"]) == (None, "bottleneck")


def test_a_program_that_sleeps_out_each_period_and_oversleeps_follows_a_clock(tmp_path):
    story = HostStory()
    for _ in range(300):
        due = story.host + SECOND // 30
        story.step(layers=2)
        story.sync(line=12)
        oversleep = story.noise.uniform(60 * US, 140 * US)
        story.spend(SLEEPING, due - story.host + oversleep, 13, "clock_nanosleep")
    result = story.report(tmp_path)
    assert (result["findings"], result["iterations"]["paced_by"]) == ([], "clock")


def test_more_requests_are_load_and_a_stall_within_one_is_not(tmp_path):
    def serve(stalled):
        story = Story()
        for request in range(300):
            pause = story.noise.expovariate(1 / ((60 if request < 150 else 20) * MS))
            story.launch("prefill", story.noise.randrange(1, 9) * MS, gap=pause, grid_x=request + 9)
            for token in range(story.noise.randrange(5, 40)):
                layers(story, gap=300 * MS * (request == stalled and token == 3))
        return story

    result = serve(None).report(tmp_path)
    assert (result["findings"], result["iterations"]["paced_by"]) == ([], "requests")
    finding = serve(200).finding(tmp_path, "outliers", "gap", "host")
    assert finding["lost_ns"] == approx(300 * MS, rel=0.01)


def test_pauses_in_which_the_thread_computes_are_no_rest(tmp_path):
    story = steps(400, lambda story, _: story.noise.expovariate(1 / (20 * MS)))
    for time in range(START, story.now, 5 * MS):
        story.add("host_samples", time=time, thread=THREAD, cpu_ns=time, run_queue_ns=0)
    findings = story.report(tmp_path)["findings"]
    assert ("bottleneck", "computing") in [(f["kind"], f["detail"]) for f in findings]


def test_a_longer_run_hides_nothing_that_a_shorter_one_shows(tmp_path):
    story = Story()
    for number in range(40_000):
        story.launch("a", 5 * MS, gap=150 * MS * (number == 500))
        story.launch("b", (150 if number >= 39_700 else 100) * US)
    assert sorted(story.findings(tmp_path)) == [
        ("outliers", "gap", "host"),
        ("step", "duration", "unexplained"),
    ]


def test_a_pause_that_grows_is_not_taken_for_requests(tmp_path):
    def run(scatter):
        def pause(story, number):
            return (3 if number >= 500 else 1) * MS * story.noise.lognormvariate(0, scatter)

        return steps(1000, lambda story, number: 2 * pause(story, number))

    assert run(0.05).finding(tmp_path, "step", "gap", "host")["lost_ns"] == approx(
        2 * SECOND, rel=0.02
    )
    assert "its input is slower" in run(0.5).report(tmp_path)["verdict"]


def test_a_short_loop_that_keeps_coming_back_is_judged_too(tmp_path):
    story = Story()
    for epoch in range(8):
        for _ in range(200):
            layers(story)
        for _ in range(60):
            for kernel in range(3):
                story.launch(f"eval{kernel}", 300 * US, gap=2 * MS * (epoch >= 4 and kernel == 0))
    assert story.finding(tmp_path, "step", "gap", "host")["lost_ns"] == approx(480 * MS, rel=0.02)


def test_stalls_that_come_with_a_step_are_part_of_its_new_level(tmp_path):
    story = steps(2000, lambda _, n: (n >= 1000) * (300 * US + 200 * MS * (n % 200 == 100)))
    finding = only(story.report(tmp_path))
    assert finding["after_ns"] == approx((1435 + 300 + 1000) * US, rel=0.02)
    assert sum(parts(finding["iteration"]["time_after"]).values()) == approx(
        finding["after_ns"], abs=10
    )


def test_other_work_between_two_iterations_can_miss_the_deadline(tmp_path):
    def tune(story, number):
        for trial in range(100 * (number == 150)):
            story.launch(f"trial{trial}", MS)

    findings = steps(300, after=tune).report(tmp_path, "--deadline", "2ms")["findings"]
    (late,) = [f for f in findings if f["kind"] == "deadline"]
    assert late["worst_iterations"][0]["ns"] == approx(100 * MS, rel=0.02)


def test_a_partial_recovery_is_costed_whole_and_is_in_the_verdict(tmp_path):
    story = Story()
    for number in range(3000):
        story.launch("a", (1, 2, 1.5)[number // 1000] * MS)
    result = story.report(tmp_path)
    assert sum(f["lost_ns"] for f in result["findings"]) == approx(1500 * MS, rel=0.02)
    assert "It changed again, and took 1.5" in result["verdict"]


def test_a_replay_is_an_iteration_and_so_is_its_work_without_the_graph(tmp_path):
    story = Story()
    for number in range(400):
        batch, replay = (1, 4)[number // 10 % 2], dict(call=story.now + 9 * US, flags=IN_GRAPH)
        # The warm-up and the second half are launched kernel by kernel.
        how = replay if 2 <= number < 200 else dict(gap=15 * US)
        for name in 40 * ["linear", "norm", "gelu"]:
            story.launch(name, 4 * batch * US, wait=US, grid_x=batch, **how)
    assert story.report(tmp_path)["iterations"]["count"] == 400
    finding = story.finding(tmp_path, "step", "gap", "host")
    assert finding["lost_ns"] == approx(200 * 120 * 15 * US, rel=0.03)


@pytest.mark.parametrize(
    "launches, findings", [(1, [("modes", "duration", "unexplained")]), (48, [])]
)
def test_close_levels_count_only_if_an_iteration_shows_them(tmp_path, launches, findings):
    story = Story()
    for _ in range(300):
        story.launch("embed", 20 * US)
        for _ in range(launches):
            story.launch("conv", (123 if story.noise.random() < 0.2 else 137) * US)
            story.launch("norm", 270 * US)
        story.launch("head", 20 * US)
    assert story.findings(tmp_path) == findings


def test_attention_that_follows_its_requests_is_no_change_of_pace(tmp_path):
    for seed in range(6):
        story = Story(noise=random.Random(seed))
        for _ in range(8):
            prompt = story.noise.randrange(100, 800)
            story.launch("prefill", 2 * MS)
            for token in range(story.noise.randrange(100, 300)):
                story.launch("attention", (prompt + token) * 300)
                story.launch("mlp", 400 * US)
        assert story.findings(tmp_path) == [], seed


def test_a_slowdown_costs_its_way_back_too(tmp_path):
    story = steps(3000, lambda _, number: max(0, 700 - abs(number - 1500)) * US)
    assert story.finding(tmp_path, "drift", "gap", "host")["lost_ns"] == approx(490 * MS, rel=0.05)


@pytest.mark.parametrize("timed", [1, 4])
def test_new_work_beside_a_kernel_is_one_overlap(tmp_path, timed):
    """Its level also ripples meanwhile, and a budget times one in so many stretches."""
    story = Story()
    for number in range(3000):
        shared, counted = 1000 <= number < 2000, dict(timed=number // 10 % timed == 0)
        story.launch("compute", 500 * US, **counted)
        if shared and counted["timed"]:
            story.beside("background", 300 * US)
        elif shared:
            story.add("launches", name="background", stream=1, call=story.now, timer=LEFT_OUT)
        story.launch(
            "copy", (197 if 1300 <= number < 1700 else 208 if shared else 80) * US, **counted
        )
        story.now += 95 * US * shared
    story.finding(tmp_path, "step", "duration", "overlap")


def test_a_step_on_a_drift_is_charged_once(tmp_path):
    story = Story()
    for number in range(2000):
        story.launch("a", MS * (1 + number / 5000 + 0.1 * (number >= 900)))
    costs = {f["kind"]: f["lost_ns"] for f in story.report(tmp_path)["findings"]}
    assert costs["drift"] == approx(400 * MS, rel=0.05)
    assert costs["drift"] + costs["step"] == approx(510 * MS, rel=0.02)


def test_a_report_of_some_kernels_does_not_judge_the_program(tmp_path):
    story = steps(400, before=lambda story, number: MS * (number >= 200))
    verdict = story.report(tmp_path, "--kernel", "gemm")["verdict"]
    assert "No change was found in the chosen kernels" in verdict


def test_the_least_change_of_a_kernel_of_no_length_is_a_time(tmp_path):
    story = Story()
    for _ in range(300):
        story.launch("empty", 0)
    assert "A lasting change of 1.00 us" in story.report(tmp_path)["verdict"]


def test_a_kernel_that_gains_as_the_program_slows_is_no_second_finding(tmp_path):
    story = Story()
    for number in range(2000):
        story.launch("a", 300 * US, gap=200 * US * (number >= 1000))
        story.launch("b", (18 if number >= 1000 else 22) * US)
    story.finding(tmp_path, "step", "gap", "host")


@pytest.mark.parametrize("every", [2, 5, 14])
def test_a_burst_of_stalls_is_reported(tmp_path, every):
    story = steps(3000, lambda _, number: 8 * MS * (number in range(100, 100 + 7 * every, every)))
    assert only(story.report(tmp_path))["lost_ns"] == approx(7 * 8 * MS, rel=0.05)


def test_a_long_stall_is_not_averaged_with_brief_ones(tmp_path):
    story = steps(
        3000, lambda _, n: SECOND if n == 1234 else 2 * MS * (n in (200, 950, 2100, 2300))
    )
    finding = only(story.report(tmp_path))
    assert (finding["occurrences"], finding["after_ns"]) == (1, approx(SECOND, rel=0.01))


def test_an_iteration_with_more_launches_has_more_gaps_and_is_no_stall(tmp_path):
    story = Story()
    for number in range(600):
        for kernel in range(40 if number % 150 != 70 else 140):
            story.launch(f"k{kernel}", 5 * US, gap=20 * US)
    assert story.findings(tmp_path) == []


def test_slower_kernels_of_random_sizes_are_not_taken_for_larger_work(tmp_path):
    story = Story()
    for number in range(1200):
        for kernel in range(8):
            size = story.noise.randrange(9000, 11000)
            story.launch(f"k{kernel}", size * (14 if number >= 600 else 10), grid_x=size)
    assert story.finding(tmp_path, "step", "duration", "unexplained")["at_ns"] == approx(
        504 * MS, rel=0.02
    )


def test_what_another_timer_adds_to_each_launch_is_no_change_of_pace(tmp_path):
    story = Story()
    for number in range(900):
        if number == 300:
            story.timer = EVENTS
            story.span(TIMER_CHANGE, 0, "another profiler started")
            story.now += 20 * MS
        more = 3 * US * (number >= 300)
        story.launch("plain", 100 * US + more, wait=US + more, queued=number % 300 > 0)
    assert story.findings(tmp_path) == [("outliers", "gap", "host")]


def test_a_slowdown_of_training_is_found_among_its_evaluations(tmp_path):
    story = Story()
    for number in range(140):
        for kernel in range(20):
            late = story.noise.gauss(7, 1.3) * MS * (kernel == 0) + 0.75 * MS * (number >= 75)
            story.launch(f"k{kernel}", MS, gap=late)
        for _ in range(8 * (number % 25 == 24)):
            for kernel in range(20):
                story.launch(f"k{kernel}" if kernel < 12 else f"eval{kernel}", 300 * US, grid_x=3)
    assert story.finding(tmp_path, "step", "gap", "host")["lost_ns"] == approx(975 * MS, rel=0.1)


def test_a_few_iterations_that_differ_are_not_called_healthy(tmp_path):
    story = Story()
    for number in range(10):
        story.launch("load", MS, gap=100 * US)
        story.launch("scale", MS)
        for _ in range(40):
            story.launch("solve", MS, gap=500 * US * (number >= 6))
    assert "so few iterations cannot show" in story.report(tmp_path)["verdict"]


def test_an_equal_delay_to_small_and_large_kinds_of_iteration_is_one_step():
    """Four graphs take turns. From 0.8 s on, each is built anew before it is replayed, which adds
    205 us by the program's own clock."""
    (finding,) = report(DATA / "h200_recapture.kwatch")["findings"]
    assert (finding["kind"], finding["detail"], finding["until_ns"]) == ("step", "compile", None)
    assert finding["at_ns"] == approx(800 * MS, rel=0.02)
    assert finding["after_ns"] - finding["before_ns"] == approx(205 * US, rel=0.1)


def test_a_kernel_that_runs_three_times_in_all_does_not_hide_the_loop(tmp_path):
    def rare(story, number):
        if number in (10, 190, 370):
            story.launch("rare", 10 * US)

    assert steps(400, after=rare).report(tmp_path)["iterations"]["count"] == 400


def test_a_small_step_soon_after_a_large_one_leaves_the_usual_level_as_it_was(tmp_path):
    def delay(story, number):
        return (0 if number < 400 else 1300 if number < 414 else 1500) * US

    (finding,) = steps(600, before=delay).changes(tmp_path)
    assert finding["before_ns"] == approx(1435 * US, rel=0.01)
    assert finding["lost_ns"] == approx(297 * MS, rel=0.02)


@pytest.mark.parametrize("later_us", [1000, 1900])
def test_a_dip_after_a_spike_is_not_taken_for_the_usual_pace(tmp_path, later_us):
    def delay(story, number):
        levels = {1000: 1000, 1060: 3000, 1160: 400, 2000: later_us}
        return next(us for until, us in levels.items() if number < until) * US

    findings = steps(2000, before=delay).changes(tmp_path)
    assert [f["before_ns"] for f in findings] == [approx(2430 * US, rel=0.01)] * len(findings)
    lost_us = 60 * 2000 + 840 * (later_us - 1000)
    assert sum(f["lost_ns"] for f in findings) == approx(lost_us * US, rel=0.05)


def test_a_slight_drift_is_not_given_the_height_of_the_spike_that_ends_it(tmp_path):
    noise, wander_us = random.Random(10), [0]

    def delay(story, number):
        wander_us.append(0.95 * wander_us[-1] + noise.gauss(0, 47))
        extra_us = number / 6 if number < 1200 else 1100 if number < 1260 else 0
        return int((1000 + wander_us[-1] + extra_us) * US)

    findings = steps(2000, before=delay).changes(tmp_path)
    (drift,) = (finding for finding in findings if finding["kind"] == "drift")
    assert drift["after_ns"] - drift["before_ns"] == approx(200 * US, abs=150 * US)
