"""Copies from pageable memory, and what keeps streams from running side by side."""

import json

import pytest
from harness import kwatch, report
from host_stories import COPY as BLOCKING_COPY
from host_stories import HostStory
from stories import COPY, MS, THREAD, US

PAGEABLE, PINNED, LEGACY_STREAM = 4, 8, 16
STEPS, LINE, OTHER_LINE = 200, 51, 70


class CopyStory(HostStory):
    def copy(self, ns, flags, line, name="HtoD", size=1 << 24, beside=False):
        """Beside the kernels that follow, or in turn with them."""
        now = self.now
        self.kernel(name, ns)
        row = self.frame["launches"][-1]
        row |= dict(kind=COPY, bytes=size, flags=flags, grid_x=0, block_x=0, stream=int(beside))
        self.now = now if beside else self.now
        if flags & PAGEABLE:
            self.call(BLOCKING_COPY, "cuMemcpyHtoDAsync", 5 * US, line, waits=True)
        elif flags and self.noise.random() < 0.2:
            frame = dict(module="/project/train.py", build_id="python", offset=line)
            self.add("stack_frames", call=row["call"], thread=THREAD, **frame)


def loop(step, begins=STEPS // 2):
    story = CopyStory()
    story.add("facts", device=-1, key="kwatch", value="1")
    for number in range(STEPS):
        step(story, number >= begins)
        story.sync(line=21)
    return story


def uploads(before, after, slowdown=5):
    def step(story, is_slow):
        story.copy(MS * (slowdown if is_slow else 1), after if is_slow else before, LINE)
        story.copy(MS, before, OTHER_LINE, size=1 << 23)
        story.step()

    return step


def downloads(flags, waits=False):
    def step(story, is_slow):
        story.copy(4 * MS, flags if is_slow else PINNED, LINE, "DtoH", beside=not is_slow)
        if is_slow and waits:
            story.sync(line=OTHER_LINE)
        story.step()

    return step


def in_report(step, folder):
    (finding,) = loop(step).changes(folder)
    return finding


def in_diff(step, folder):
    runs = [loop(step, begins).write(folder / f"{begins}.kwatch") for begins in (STEPS, 0)]
    (change,) = json.loads(kwatch("diff", "--json", *runs).stdout)["changes"]
    return change


each_command = pytest.mark.parametrize("find", [in_report, in_diff])


def blame(finding):
    return finding["cause"], finding["detail"], finding["call_site"]


@each_command
def test_a_copy_that_turns_pageable_is_named_with_its_line(tmp_path, find):
    finding = find(uploads(PINNED, PAGEABLE), tmp_path)
    assert blame(finding) == ("transfer", "pageable", f"train.py:{LINE}")
    assert "pinned memory" in finding["advice"]


@each_command
@pytest.mark.parametrize(
    "memory, advice",
    [(PINNED, "pinned already"), (PAGEABLE, "copy from pinned"), (0, "if it uses pageable")],
)
def test_memory_that_stays_the_same_is_not_blamed(tmp_path, find, memory, advice):
    finding = find(uploads(memory, memory), tmp_path)
    assert (finding["cause"], finding["detail"]) == ("transfer", None)
    assert advice in finding["advice"]


def test_a_slower_copy_has_its_own_line(tmp_path):
    assert in_report(uploads(PINNED, PINNED), tmp_path)["call_site"] == f"train.py:{LINE}"


def test_pageable_memory_is_not_blamed_against_a_trace_that_does_not_tell(tmp_path):
    assert in_diff(uploads(0, PAGEABLE), tmp_path)["detail"] is None


@each_command
@pytest.mark.parametrize(
    "step, expected",
    [
        (downloads(PINNED | LEGACY_STREAM), ("serialized", "default_stream", f"train.py:{LINE}")),
        (downloads(PINNED, waits=True), ("serialized", "sync", f"train.py:{OTHER_LINE}")),
        (downloads(PAGEABLE), ("transfer", "pageable", f"train.py:{LINE}")),
    ],
)
def test_what_ends_an_overlap_is_named_with_its_line(tmp_path, find, step, expected):
    assert blame(find(step, tmp_path)) == expected


def test_a_redacted_trace_names_the_same(tmp_path):
    path = loop(downloads(PINNED | LEGACY_STREAM)).write(tmp_path / "run.kwatch")
    kwatch("redact", path, "-o", tmp_path / "safe.kwatch", "--key", tmp_path / "key")
    (finding,) = report(tmp_path / "safe.kwatch")["findings"]
    assert finding["detail"] == "default_stream" and finding["call_site"].endswith(f":{LINE}")
