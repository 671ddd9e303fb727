"""Reports of runs in which most launches have no time: whole replays of graphs, and a budget."""

import json
import random

import pytest
from harness import kwatch
from pytest import approx
from stories import COPY, CUPTI, EVENTS, IN_GRAPH, MS, THREAD, TIMER_CHANGE, US, Story

GRAPH, PART_OF_REPLAY, SYNC = 1, 5, 0
THROUGHOUT = range(4000)
NODES = ["norm", "gemv"] * 4 + ["sample"]


def graph_name(size):
    return f"graph 00000{size} (9 kernels): _Z4normPf to sample"


def decode(*places, us=40, during=range(2000, 4000), by_node_until=200, sampled=173, length=4000):
    """Two graphs take turns. In some replays, their nodes at those places take so many us more.
    One replay in `sampled` is timed node by node."""
    story = Story()
    for number in range(length):
        size = 1 + number // 50 % 2
        slow = places if number in during else ()
        times = [20 * US * size + us * US * (place in slow) for place in range(9)]
        if number == by_node_until:
            story.span(TIMER_CHANGE, 0, "graphs")
            story.timer = EVENTS
        story.launch("HtoD", 2 * US, gap=10 * US, kind=COPY)
        node = dict(call=story.now, flags=IN_GRAPH, grid_x=size)
        if story.timer == CUPTI:
            for name, ns in zip(NODES, times, strict=True):
                story.launch(name, ns, wait=US, **node)
            continue
        story.launch(graph_name(size), sum(times), timed=number % 7 < 3, kind=GRAPH, grid_x=0)
        for place, name in enumerate(NODES):
            story.add("launches", name=name, timer=PART_OF_REPLAY, thread=THREAD, **node)
            if sampled and number % sampled == 0:
                row = dict(time=node["call"], graph=graph_name(size), place=place, kernel=name)
                story.add("node_samples", duration=times[place] + 6 * US, **row)
    return story


def test_the_change_to_whole_replays_is_no_finding_and_loses_no_iteration(tmp_path):
    result = decode().report(tmp_path)
    assert [f for f in result["findings"] if f["kind"] != "bottleneck"] == []
    assert result["iterations"]["count"] == approx(4000, abs=2)
    assert result["kernels"][0]["name"] == "graph 000002 (9 kernels): norm to sample"


def node(place, size, before_us, after_us, launches=1):
    return dict(
        kernel=NODES[place],
        graph=f"graph 00000{size} (9 kernels): norm to sample",
        place=place + 1 if launches == 1 else None,
        launches=launches,
        before_ns=before_us * US,
        after_ns=after_us * US,
    )


def step_of(story, folder):
    return story.finding(folder, "step", "duration", "unexplained")


def words_of(*arguments):
    return " ".join(kwatch(*arguments).stdout.split())


@pytest.mark.parametrize("place", [3, 8])
def test_the_node_of_a_slower_replay_leads_the_finding(tmp_path, place):
    finding, kernel = step_of(decode(place), tmp_path), NODES[place]
    assert (finding["kernels"][0], finding["node"]) == (kernel, node(place, 2, 46, 86))
    assert finding["headline"].endswith(
        f"to the end: {kernel}, kernel {place + 1} of graph 000002, grew from 46.0 us to 86.0 us"
    )
    assert finding["lost_ns"] == approx(80 * MS, rel=0.1)
    text = words_of("report", tmp_path / "story.kwatch")
    assert f"{kernel} its graph 360 us -> 400 us" in text and "and 1 more graph " in text
    assert "No cause was found." in text


def test_all_launches_of_a_kernel_are_named_if_no_one_stands_out(tmp_path):
    finding = step_of(decode(1, 3, 5, 7), tmp_path)
    assert finding["node"] == node(1, 2, 184, 344, launches=4)
    assert finding["headline"].endswith(
        "the 4 launches of gemv in graph 000002 grew from 184 us to 344 us"
    )


def test_a_node_that_was_slow_at_first_fell(tmp_path):
    finding = step_of(decode(3, during=range(2000)), tmp_path)
    assert finding["headline"].endswith("kernel 4 of graph 000001, fell from 66.0 us to 26.0 us")


def test_a_cause_keeps_the_headline_and_the_node_is_evidence(tmp_path):
    story = decode(3)
    story.sample_gpu(lambda seconds: dict(processes=1 + (seconds > 0.597)))
    finding = story.finding(tmp_path, "step", "duration", "other_process")
    assert "gemv" not in finding["headline"]
    assert "kernel 4 of graph 000002, went from 46.0 us to 86.0 us" in finding["evidence"][0]


def test_graphs_with_too_few_samples_pool_them_and_say_so(tmp_path):
    finding = step_of(decode(3, sampled=750), tmp_path)
    assert finding["node"] == node(3, 2, 36, 76)
    assert "means over 2 graphs" in str(finding["evidence"])


def test_no_node_is_named_if_all_of_them_slowed(tmp_path):
    finding = step_of(decode(*range(9)), tmp_path)
    assert finding["node"] is None and finding["headline"].endswith("no cause found")
    assert "No one kernel of the graph bears most of it." in finding["evidence"]


def test_without_samples_the_finding_names_the_setting_that_times_each_node(tmp_path):
    finding = step_of(decode(3, sampled=None), tmp_path)
    assert finding["kernels"][0].startswith("graph") and "KWATCH_TIMER=cupti" in finding["advice"]


def test_a_node_that_cupti_timed_is_told_from_the_other_launches_of_its_kernel(tmp_path):
    finding = step_of(decode(5, by_node_until=None), tmp_path)
    assert "launch 3 of gemv in each replay of a graph grew from" in finding["headline"]


def write_runs(folder, *stories):
    return [story.write(folder / f"{i}.kwatch") for i, story in enumerate(stories)]


def diff(folder, *stories, options=()):
    return json.loads(kwatch("diff", "--json", *options, *write_runs(folder, *stories)).stdout)


def test_diff_names_the_node_once_for_all_graphs_that_it_slowed(tmp_path):
    result = diff(tmp_path, decode(), decode(3, during=THROUGHOUT))
    (change,) = result["changes"]
    assert change["node"] in [node(3, 1, 26, 66), node(3, 2, 46, 86)]
    assert (change["kernel"], change["cause"], len(change["kernels"])) == ("gemv", "unexplained", 3)
    assert change["lost_ns"] == approx(160 * MS, rel=0.05)


@pytest.mark.parametrize("during", [range(2800, 4000), range(1000, 2400)])
def test_diff_takes_the_samples_of_the_part_that_differs(tmp_path, during):
    result = diff(tmp_path, decode(), decode(8, us=200, during=during))
    (change,) = result["changes"]
    assert change["node"] in [node(8, 1, 26, 226), node(8, 2, 46, 246)]
    verdicts = {kernel["name"]: kernel["verdict"] for kernel in result["kernels"]}
    assert (verdicts["sample"], verdicts["gemv"]) == ("slower", "same")


def test_diff_names_the_node_in_its_text_and_on_its_page(tmp_path):
    runs, page = write_runs(tmp_path, decode(), decode(3)), tmp_path / "diff.html"
    title = "Slower: gemv, kernel 4 of graph 000001, grew from 26.0 us to 66.0 us"
    assert f"1. {title}" in words_of("diff", "--html", page, *runs)
    assert f'"title":"{title}"' in page.read_text()


def test_diff_names_a_node_that_got_faster(tmp_path):
    (change,) = diff(tmp_path, decode(3, during=THROUGHOUT), decode())["changes"]
    assert change["node"] in [node(3, 1, 66, 26), node(3, 2, 86, 46)]
    assert change["title"].startswith("Faster: gemv, kernel 4") and change["advice"] is None


def test_diff_leaves_out_the_samples_of_replays_that_it_does_not_compare(tmp_path):
    before, after = decode(8, during=range(1800, 4000)), decode(3, during=THROUGHOUT, length=1800)
    (change,) = diff(tmp_path, before, after)["changes"]
    assert change["node"]["place"] == 4 and "100% of the change" in change["evidence"][0]


def test_diff_takes_only_the_samples_within_its_range(tmp_path):
    after = decode(3, during=range(1500))
    (change,) = diff(tmp_path, decode(), after, options=["--until", "400ms"])["changes"]
    assert change["node"] in [node(3, 1, 26, 66), node(3, 2, 46, 86)]


def test_diff_pools_the_samples_of_several_baselines(tmp_path):
    stories = decode(sampled=2000), decode(sampled=1900), decode(3, during=THROUGHOUT)
    assert diff(tmp_path, *stories)["changes"][0]["node"] == node(3, 1, 26, 66)


def test_diff_of_equal_graphs_names_no_node_though_their_samples_differ(tmp_path):
    after = decode()
    for row in after.frame["node_samples"]:
        row["duration"] += 40 * US * (row["place"] == 3)
    result = diff(tmp_path, decode(), after)
    assert result["changes"] == [] and {k["verdict"] for k in result["kernels"]} == {"same"}


@pytest.mark.parametrize(
    "places, sampled", [([3], None), (range(9), 173)], ids=["unsampled", "all"]
)
def test_diff_names_only_the_graph_if_no_node_is_shown_to_bear_it(tmp_path, places, sampled):
    changes = diff(tmp_path, decode(), decode(*places, sampled=sampled))["changes"]
    assert changes
    for change in changes:
        assert change["node"] is None and change["kernel"].startswith("graph")
        assert "KWATCH_TIMER=cupti" in change["advice"]


@pytest.mark.parametrize("seed", range(3))
def test_which_launches_a_budget_timed_is_no_change_of_work(tmp_path, seed):
    """Four graphs take turns at random. From the middle on they take 5% longer, and the budget
    times their copies less often."""
    story, chance, left = Story(timer=EVENTS), random.Random(seed), 0
    for number in range(6000):
        if left == 0:
            size, left = chance.choice([1, 2, 4, 8]), chance.randrange(10, 70)
        left -= 1
        late = number >= 3000
        copy_is_timed = number % 100 < 5 if not late else number % 900 == 0
        story.launch("HtoD", 5 * US, gap=10 * US, kind=COPY, timed=copy_is_timed)
        ns = round(100 * US * size * (1.05 if late else 1))
        story.launch(graph_name(size), ns, timed=chance.random() < 0.4, kind=GRAPH, grid_x=0)
    (finding,) = story.report(tmp_path)["findings"]
    assert (finding["metric"], finding["cause"]) == ("duration", "unexplained")
    assert finding["lost_ns"] == approx(56 * MS, rel=0.25)


def training(host_ns=0, kernel_ns=0, waits=False):
    """The host queues a step and waits for it. A burst is timed in every seventh. From the middle
    on, the host or a kernel that is never timed takes longer."""
    story = Story(timer=EVENTS)
    for number in range(400):
        late = number >= 200
        story.now = called = story.now + story.noise.randrange(400 * US, 800 * US) + host_ns * late
        for layer in range(20):
            ns = 500 * US + (kernel_ns if late and layer == 19 else 0)
            timed = layer == 0 or (number % 7 == 0 and layer < 12)
            story.launch("gemm", ns, timed=timed, call=called + layer * 10 * US)
        story.launch("loss", 10 * US, timed=number == 0, call=called + 200 * US)
        if waits:
            ns = story.now - called - 210 * US
            wait = dict(time=called + 210 * US, duration=ns, busy_ns=ns, count=1, kind=SYNC)
            story.add("activities", thread=THREAD, name="cuStreamSynchronize", **wait)
    return story


def shares(result):
    total = sum(part["ns"] for part in result["time"])
    return {part["what"]: part["ns"] / total for part in result["time"]}


def test_the_account_holds_though_few_launches_are_timed(tmp_path):
    result = training().report(tmp_path)
    assert result["iterations"]["p50_ns"] == approx(10.7 * MS, rel=0.01)
    assert shares(result)["kernels"] == approx(10 / 10.7, abs=0.02)
    assert shares(result)["host"] == approx(0.6 / 10.7, abs=0.02)


def test_a_slower_host_is_found_between_bursts(tmp_path):
    finding = training(host_ns=3 * MS).finding(tmp_path, "step", "gap", "host")
    assert finding["lost_ns"] == approx(600 * MS, rel=0.05)


def test_time_in_which_the_host_waited_for_the_device_is_not_the_hosts(tmp_path):
    result = training(kernel_ns=3 * MS, waits=True).report(tmp_path)
    assert shares(result)["host"] == approx(0.6 / 12.2, abs=0.02)
    (finding,) = result["findings"]
    assert finding["cause"] == "unexplained" and finding["lost_ns"] == approx(600 * MS, rel=0.05)


def launch_bound(steps, stall=lambda number: 0):
    """Forty kernels of 2 us, 20 us apart. One step in 50 is timed, and a launch after a pause. Each
    finds the stream idle, so events add 7 us."""
    story = Story(timer=EVENTS)
    for number in range(steps):
        for place in range(40):
            pause = stall(number) if place == 0 else 0
            timed = number % 50 == 0 or pause > 0
            gap = story.noise.gauss(11, 1) * US + pause
            story.launch(f"k{place}", (9 if timed else 2) * US, gap, wait=7 * US, timed=timed)
    return story


def test_what_events_add_on_an_idle_stream_is_kwatchs_own_time(tmp_path):
    result = launch_bound(1000).report(tmp_path)
    assert shares(result)["kernels"] == approx(0.1, abs=0.01)
    assert shares(result)["kwatch"] == approx(7 / 20 / 50, rel=0.1)
    assert result["iterations"]["max_ns"] == approx(800 * US, rel=0.05)


def test_a_stall_after_an_untimed_launch_is_listed_with_its_own_iteration(tmp_path):
    story = launch_bound(1000, lambda number: 30 * MS * (number in (310, 520, 830)))
    finding = story.finding(tmp_path, "outliers", "gap", "host")
    assert [slow["ns"] for slow in finding["worst_iterations"]] == [approx(30.8 * MS, rel=0.01)] * 3


def test_the_first_launches_are_all_timed_and_still_only_a_start(tmp_path):
    story = Story(timer=EVENTS)
    for number in range(4000):
        timed = number < 40 or number % 50 == 0
        story.launch("norm", (180 if number < 40 else 200) * US, timed=timed)
        story.launch("gemm", 900 * US)
    assert story.findings(tmp_path) == []


def test_layers_that_only_their_times_tell_apart_are_found_in_a_burst(tmp_path):
    story = Story(timer=EVENTS)
    for number in range(1000):
        story.launch("embed", 900 * US)
        for layer in range(48):
            timed = number % 100 == 50 or story.noise.random() < 0.02
            story.launch("gemm", (110, 90, 85, 35)[layer % 4] * US, timed=timed)
    assert story.findings(tmp_path) == []
