"""Reads the samples of stalls in a trace."""

import re
from collections import Counter

from evidence import SOURCES, evidence

KINDS = {4: "running", 5: "sleeping", 6: "gil", 7: "gc"}


def samples(trace):
    return [row for row in trace.activities if row["kind"] in KINDS]


def sampled_seconds(folder):
    """By kind, name and the place that a report would blame, as `file:line`."""
    trace, seconds = evidence(folder, cwd=SOURCES), Counter()
    for row in samples(trace):
        place = re.search(r"[\w.]+:\d+", trace.lines.get(row["stack_ns"]) or "")
        seconds[KINDS[row["kind"]], row["name"], place and place[0]] += row["busy_ns"] / 1e9
    return seconds


def check_churn(folder, done):
    """After churn.py: nothing was disturbed, and no frame was made up."""
    assert done.stderr == "" and int(done.stdout) > 0
    frames = [f for f in evidence(folder).stack_frames if f["build_id"] == "python"]
    made = [(re.fullmatch(r"/made/(\d+)\.py", f["module"]), f["offset"]) for f in frames]
    made = [(int(name[1]), line) for name, line in made if name]
    assert made and all(line == number % 97 + 1 for number, line in made)
    assert all(re.fullmatch(r"/.*\.py|<.*>", f["module"]) for f in frames)
