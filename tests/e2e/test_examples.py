"""The walk-throughs run, and their recordings from a real GPU get the answers that they discuss."""

import json
import re
import shutil
import sys

import pytest
from harness import BUILD, ROOT, kwatch, report, run

EXAMPLES = ROOT / "examples"
TRACES = EXAMPLES / "traces"
WALK_THROUGHS = sorted(page.name for page in EXAMPLES.glob("*.md") if page.name != "README.md")


@pytest.mark.parametrize("name", WALK_THROUGHS)
def test_the_commands_of_a_page_run(tmp_path, name):
    page = tmp_path / name
    shutil.copy(EXAMPLES / name, page)
    run(sys.executable, EXAMPLES / "refresh.py", page, env={"KWATCH_BUILD": BUILD})
    outputs = re.findall(r"^\$ kwatch .*\n(.*)", page.read_text(), re.MULTILINE)
    assert outputs
    assert "```" not in outputs


@pytest.mark.parametrize(
    "name, findings",
    [
        ("sudden", [("step", "other_process")]),
        ("swings", [("modes", "overlap")]),
        ("swings-before", []),
    ],
)
def test_report(name, findings):
    result = report(TRACES / f"{name}.kwatch")
    assert [(each["kind"], each["cause"]) for each in result["findings"]] == findings


def test_the_training_loop_stalls_in_collections_and_an_import_is_no_compiling():
    stalls, start = report(TRACES / "gc-before.kwatch")["findings"]
    source = (EXAMPLES / "train.py").read_text().splitlines()
    assert stalls["detail"] == "gc"
    assert "recent.append" in source[int(stalls["call_site"].removeprefix("train.py:")) - 1]
    assert "imports modules" in start["headline"]


@pytest.mark.parametrize("timer", ["cupti", "events"])
def test_an_empty_kernel_is_not_blamed_for_the_launch_path(timer):
    path = TRACES / f"empty-{timer}.kwatch"
    changes = [each for each in report(path)["findings"] if each["kind"] != "bottleneck"]
    assert {each["cause"] for each in changes} <= {"timer"}
    assert "the launch path" in " ".join(kwatch("report", path).stdout.split())


@pytest.mark.parametrize(
    "name, kernel, cause",
    [
        ("power", "matrix_product", "power_cap"),
        ("atomics", "histogram", "unexplained"),
        ("registers", "lookup", "occupancy"),
        ("swings", "stream_copy", "overlap"),
    ],
)
def test_diff(name, kernel, cause):
    paths = [TRACES / f"{name}-{part}.kwatch" for part in ("before", "after")]
    changes = json.loads(kwatch("diff", "--json", *paths).stdout)["changes"]
    assert {each["kernel"]: each["cause"] for each in changes}[kernel] == cause
