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
from reproducers import DETAILS, EXPECTED, brief, check_detail, check_finding, disturbed_seconds

pytestmark = pytest.mark.alone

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
            if "this needs " in done.stderr:
                pytest.skip(done.stderr.strip())
            assert done.returncode == 0, done.stderr
            told.write_text(done.stderr)
        words = told.read_text()
        if not re.search("through CUDA|running on (NVIDIA|Quadro|Tesla)", words):
            pytest.skip("OpenCL does not reach the GPU: " + words.splitlines()[0])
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


def median_ns(name, paths, *time_range):
    kernels = report(*time_range, *paths)["kernels"]
    return next(each["p50_ns"] for each in kernels if each["name"] == EXPECTED[name].kernel)


def check_report(name, paths, told):
    """One disturbance may show in several ways, but nothing else is blamed."""
    findings = findings_of(paths)
    assert check_finding(name, findings, told) is findings[0], brief(findings)
    assert {finding["cause"] for finding in findings} == {EXPECTED[name].cause}, brief(findings)
    assert len(findings) <= 3, brief(findings)
    if EXPECTED[name].ratio:
        start_s, end_s = disturbed_seconds(told)
        before = median_ns(name, paths, "--until", f"{start_s}s")
        during = median_ns(name, paths, "--from", f"{start_s}s", "--until", f"{end_s}s")
        assert findings[0]["ratio"] == pytest.approx(during / before, rel=0.1)


@pytest.mark.parametrize("timer", TIMERS)
@pytest.mark.parametrize("name", [name for name in EXPECTED if name != "swings"])
def test_finding(repro, name, timer):
    check_report(name, *repro(name, *cuda(timer)))


@pytest.mark.parametrize("name, timer", [*((n, "cupti") for n in DETAILS), ("pageable", "events")])
def test_detail(repro, name, timer):
    paths, told = repro(name, *cuda(timer), "--seconds", "1")
    check_detail(name, findings_of(paths), told)


@pytest.mark.parametrize("name", ["atomics", "neighbour", "overlap"])
def test_budget(repro, name):
    paths, told = repro(name, "--api", "cuda", "--budget", "1%")
    findings = report(*paths)["findings"]
    assert check_finding(name, findings, told) is findings[0], brief(findings)


def test_swings(repro):
    paths, told = repro("swings", "--api", "opencl")
    check_report("swings", paths, told)


@pytest.mark.parametrize("timer", TIMERS)
def test_empty(repro, timer):
    paths, _ = repro("empty", *cuda(timer))
    # The host really cannot launch so short a kernel fast enough, and is interrupted now and then.
    true = [("bottleneck", "host"), ("outliers", "host")]
    findings = [each for each in findings_of(paths) if (each["kind"], each["cause"]) not in true]
    causes = {each["cause"] for each in findings}
    assert causes <= ({"timer"} if timer == "events" else set()), brief(findings)
    assert "the launch path" in " ".join(kwatch("report", *paths).stdout.split())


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


def test_swings_diff(repro):
    paths, _ = repro("swings", "--api", "opencl", "--diff", "--seconds", "1")
    changes = json.loads(kwatch("diff", "--json", *paths).stdout)["changes"]
    assert {each["kernel"]: each["cause"] for each in changes}["stream_copy"] == "overlap"


def test_power_diff(repro):
    paths, _ = repro("power", "--diff", "--seconds", "1")
    (change,) = json.loads(kwatch("diff", "--json", *paths).stdout)["changes"]
    assert (change["kernel"], change["cause"]) == ("matrix_product", "power_cap")
