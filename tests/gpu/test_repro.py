"""Each reproducer gets its finding and its cause on a real GPU, under each timer.

With REPRO_TRACES naming a folder, the traces stay there. A case that is already in it is not run
again but only analysed, which needs no GPU.
"""

import json
import os
import re
from pathlib import Path

import pytest
from harness import kwatch, report
from reproducers import EXPECTED, brief, check_finding

TIMERS = ["cupti", "events"]


@pytest.fixture
def repro(request, tmp_path):
    """Gives the case's traces, oldest first, and what the workload said that it did."""
    case = request.node.name.removeprefix("test_").replace("[", "-").rstrip("]")
    folder = Path(os.environ.get("REPRO_TRACES", tmp_path)) / case
    told = folder / "told.txt"

    def play(name, *options):
        if not told.exists():
            done = kwatch("repro", name, "--dir", folder, *options, status=None)
            if "this needs a" in done.stderr:
                pytest.skip(done.stderr.strip())
            assert done.returncode == 0, done.stderr
            told.write_text(done.stderr)
        words = told.read_text()
        return [folder / name for name in re.findall(r"recorded .*/(.*\.kwatch)", words)], words

    return play


def cuda(timer):
    return "--api", "cuda", "--timer", timer


def findings_of(paths):
    (path,) = paths
    result = report(path)
    assert result["launches"] > 0
    assert (result["untimed"], result["lost"]) == (0, 0)
    return result["findings"]


def check_report(name, paths, told):
    """One disturbance may show in several ways, but nothing else is blamed."""
    findings = findings_of(paths)
    assert check_finding(name, findings, told) is findings[0], brief(findings)
    assert {finding["cause"] for finding in findings} == {EXPECTED[name].cause}, brief(findings)
    assert len(findings) <= 3, brief(findings)


@pytest.mark.parametrize("timer", TIMERS)
@pytest.mark.parametrize("name", [name for name in EXPECTED if name != "swings"])
def test_finding(repro, name, timer):
    check_report(name, *repro(name, *cuda(timer)))


def test_swings(repro):
    paths, told = repro("swings", "--api", "opencl")
    if "NVIDIA" not in told:
        pytest.skip("OpenCL does not reach the GPU: " + told.splitlines()[0])
    check_report("swings", paths, told)


@pytest.mark.parametrize("timer", TIMERS)
def test_empty(repro, timer):
    paths, _ = repro("empty", *cuda(timer))
    findings = findings_of(paths)
    about_the_kernel = {each["cause"] for each in findings if each["metric"] == "duration"}
    assert about_the_kernel <= ({"timer"} if timer == "events" else set()), brief(findings)
    assert {each["cause"] for each in findings} <= {"timer", "host"}, brief(findings)


@pytest.mark.parametrize("timer", TIMERS)
def test_registers(repro, timer):
    paths, _ = repro("registers", *cuda(timer))
    (change,) = json.loads(kwatch("diff", "--json", *paths).stdout)["changes"]
    assert (change["kernel"], change["cause"]) == ("lookup", "occupancy")
    assert 1.5 <= change["ratio"] <= 2.5


@pytest.mark.parametrize("timer", TIMERS)
@pytest.mark.parametrize("attempt", range(5))
def test_steady(repro, attempt, timer):
    paths, _ = repro("steady", *cuda(timer))
    assert brief(findings_of(paths)) == []
