"""kwatch convert: the care that it takes of files, and timelines for Perfetto."""

import json
import resource
import shutil
import signal
from collections import defaultdict
from decimal import Decimal

import pytest
import trace_format as tf
from harness import DATA, kwatch, report
from host_stories import DATA_LOADER, SLEEPING, HostStory
from importing import stack_of

GOLDEN = DATA / "format1.kwatch"
TRAINING = DATA / "training_steps.kwatch"
ENDINGS = [".kwatch", ".csv", ".json"]


def timeline(source, tmp_path):
    """The events, each with the names of its group and its track."""
    kwatch("convert", source, "-o", tmp_path / "out.json")
    events = json.loads((tmp_path / "out.json").read_text(), parse_float=Decimal)["traceEvents"]
    names = {(e["pid"], e.get("tid")): e["args"]["name"] for e in events if e["ph"] == "M"}
    return [
        e | {"group": names[e["pid"], None], "track": names[e["pid"], e.get("tid")]}
        for e in events
        if e["ph"] != "M"
    ]


def of(events, category):
    return [event for event in events if event.get("cat") == category]


def launch(start, duration, **fields):
    return dict(call=start - 700, start=start, duration=duration, name="k", timer=1) | fields


@pytest.mark.parametrize("ending", ENDINGS)
def test_bad_input_leaves_the_old_output_and_no_other_file(ending, tmp_path):
    (tmp_path / "in.kwatch").write_bytes(TRAINING.read_bytes() + tf.marker(version=2))
    output = tmp_path / f"out{ending}"
    output.write_text("old")
    kwatch("convert", tmp_path / "in.kwatch", "-o", output, status=2)
    assert output.read_text() == "old" and len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_failed_write_leaves_no_file(ending, tmp_path):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10000, 10000))

    output = tmp_path / f"out{ending}"
    done = kwatch("convert", TRAINING, "-o", output, status=2, preexec_fn=limit_files)
    assert done.stderr.startswith(f"kwatch: {output}: ") and done.stderr.endswith(
        "File too large\n"
    )
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("output", ["in.kwatch", "link.kwatch", "hard.csv"])
def test_the_input_is_never_the_output(output, tmp_path):
    source = shutil.copy(GOLDEN, tmp_path / "in.kwatch")
    (tmp_path / "link.kwatch").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    assert "also an input" in kwatch("convert", source, "-o", tmp_path / output, status=2).stderr
    assert source.read_bytes() == GOLDEN.read_bytes()


def test_an_unknown_ending_names_the_known_ones(tmp_path):
    message = kwatch("convert", GOLDEN, "-o", tmp_path / "out.txt", status=2).stderr
    assert all(ending in message for ending in ENDINGS)


def test_two_processes_do_not_go_into_one_trace(tmp_path):
    other = DATA / "h200_power.kwatch"
    done = kwatch("convert", GOLDEN, other, "-o", tmp_path / "out.kwatch", status=2)
    assert "holds one process" in done.stderr


def test_more_launches_than_a_frame_holds_are_split(tmp_path):
    (tmp_path / "in.csv").write_text("duration_ns\n" + "".join(f"{i}\n" for i in range(150000)))
    kwatch("convert", tmp_path / "in.csv", "-o", tmp_path / "out.kwatch")
    (kernel,) = report(tmp_path / "out.kwatch")["kernels"]
    assert (kernel["launches"], kernel["total_ns"]) == (150000, sum(range(150000)))


def frame_with_stacks(first):
    """Its activities and failures refer to its stacks in the opposite order."""
    times = range(first, first + 40_000)
    return dict(
        launches=[launch(10 * time, 5) for time in times],
        activities=[dict(time=10 * time, stack_ns=time) for time in times[::-200]],
        failures=[dict(time=10 * time, stack_ns=time) for time in times[-101::-200]],
        stack_frames=[
            dict(call=time, depth=depth, module="a.py", offset=time + depth)
            for time in times[::-100][::-1]
            for depth in range(3)
        ],
    )


def test_an_activity_keeps_its_stack_where_frames_are_cut_anew(tmp_path):
    source = tf.write(tmp_path / "in.kwatch", frame_with_stacks(0), frame_with_stacks(40_000))
    kwatch("convert", source, "-o", tmp_path / "in.csv")
    kwatch("convert", tmp_path / "in.csv", "-o", tmp_path / "out.kwatch")
    frames = tf.read_frames(tmp_path / "out.kwatch")
    assert len(frames) > 1 and sum(len(frame["activities"]) for frame in frames) == 400
    for frame in frames:
        for activity in frame["activities"] + frame["failures"]:
            time = activity["stack_ns"]
            assert stack_of(frame, activity) == [("a.py", time + depth) for depth in range(3)]


def test_a_timeline_says_what_the_host_did(tmp_path):
    story = HostStory()
    story.step()
    story.sync(line=21)
    story.spend(SLEEPING, 50 * 10**6, 63, "futex", DATA_LOADER)
    story.add("arguments", time=story.now, kind=1, kernel="_Z4gemmPf", numbers=4, addresses=1)
    story.add("failures", time=story.now, count=3, kernel="k", error="CL_INVALID_VALUE")
    wait, sleep, change, failure = of(
        timeline(story.write(tmp_path / "a.kwatch"), tmp_path), "host"
    )
    assert (wait["name"], wait["track"]) == ("cuStreamSynchronize", "Thread 9 (activities)")
    assert (wait["args"]["calls"], wait["args"]["call site"]) == (1, "train.py:21")
    assert (sleep["name"], sleep["args"]["within"]) == ("Sleeping", "PyTorch's DataLoader")
    assert change["args"] == dict(kernel="gemm(float*)", arguments=[1, 3])
    assert failure["args"] == dict(kernel="k", error="CL_INVALID_VALUE", launches=3)


def test_a_timeline_has_every_launch_to_the_nanosecond(tmp_path):
    launches = tf.read(TRAINING)["launches"]
    kernels = of(timeline(TRAINING, tmp_path), "kernel")
    assert [(e["ts"] * 1000, e["dur"] * 1000, e["args"]["grid"][0]) for e in kernels] == [
        (x["start"] - launches[0]["call"], x["duration"], x["grid_x"]) for x in launches
    ]
    assert {(e["group"], e["track"]) for e in kernels} == {("Device 0", "Stream 7")}
    assert {e["args"]["full name"] for e in kernels if "full name" in e["args"]} == {
        kernel["name"] for kernel in report(TRAINING)["kernels"]
    }


def test_a_timeline_has_every_table(tmp_path):
    events = timeline(GOLDEN, tmp_path)
    assert len(of(events, "kernel")) == report(GOLDEN)["launches"]
    assert of(events, "graph") and of(events, "gpu_memcpy") and of(events, "gpu_memset")
    clocks = [(e["group"], e["args"]["value"]) for e in events if e["name"] == "SM clock (MHz)"]
    assert clocks == [("Device 0", 1980), ("Device 1, NVIDIA H200", 1979), ("Device 0", 1978)]
    assert sum(e["args"]["launches"] for e in events if e["track"] == "Lost launches") == 15
    assert "JIT compilation" in {e["name"] for e in of(events, "host")}
    assert min(e["ts"] for e in events) >= 0


def test_overlapping_launches_of_a_stream_go_side_by_side(tmp_path):
    launches = [launch(1000 * i, 2500) for i in range(1, 30)]
    tracks = defaultdict(list)
    for event in of(
        timeline(tf.write(tmp_path / "a.kwatch", {"launches": launches}), tmp_path), "kernel"
    ):
        tracks[event["tid"]].append(event)
    assert len(tracks) == 3
    for track in tracks.values():
        assert all(a["ts"] + a["dur"] <= b["ts"] for a, b in zip(track, track[1:], strict=False))


def test_a_name_in_a_timeline_stays_text(tmp_path):
    name = 'a"},{\\ \x1b[31m\udcff'
    trace = tf.write(tmp_path / "a.kwatch", {"launches": [launch(1000, 5, name=name, range=name)]})
    (event,) = timeline(trace, tmp_path)
    assert event["args"]["range"] == 'a"},{\\ \x1b[31m\\xff'


def test_timings_without_times_are_laid_end_to_end(tmp_path):
    (tmp_path / "in.csv").write_text("duration_us\n5\n7\n6\n")
    assert [event["ts"] for event in timeline(tmp_path / "in.csv", tmp_path)] == [0, 5, 12]


def test_a_finding_is_marked_at_its_moment(tmp_path):
    durations = [(100000 if i < 600 else 150000) + i * 37 % 500 for i in range(1000)]
    launches = [launch(10**9 + i * 200000, duration) for i, duration in enumerate(durations)]
    events = timeline(tf.write(tmp_path / "a.kwatch", {"launches": launches}), tmp_path)
    (finding,) = [e for e in of(events, "finding") if e["args"]["metric"] == "duration"]
    assert (finding["group"], finding["args"]["kind"]) == ("Findings", "step")
    assert abs(finding["ts"] - of(events, "kernel")[600]["ts"]) < 1


def test_the_ranks_of_a_job_share_one_clock(tmp_path):
    (tmp_path / "job").mkdir()
    for rank, (start, epoch) in enumerate([(5000, 10**18), (10**9, 10**18 - 10**9 + 8000)]):
        facts = [
            dict(device=-1, key=k, value=str(v)) for k, v in [("rank", rank), ("epoch_ns", epoch)]
        ]
        tf.write(tmp_path / f"job/{rank}.kwatch", {"launches": [launch(start, 9)], "facts": facts})
    kernels = of(timeline(tmp_path / "job", tmp_path), "kernel")
    assert [(e["group"], e["ts"] * 1000) for e in kernels] == [
        ("rank 0: Device 0", 700),
        ("rank 1: Device 0", 3700),
    ]
