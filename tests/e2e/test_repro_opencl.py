"""`kwatch repro` on the CPU, through PoCL.

Other programs on the machine cause real findings of their own, so these tests look for the
reproducer's effect and do not mind what else is reported.
"""

import contextlib
import csv
import json
import subprocess
import time
from pathlib import Path

import pytest
from harness import BUILD, counts, kwatch, report, traces
from reproducers import check_finding

BRIEFLY = ("--seconds", "0.2")
# Two cores' worth of work, however many the machine has.
POCL = {"POCL_MAX_PTHREAD_COUNT": 2, "POCL_CPU_MAX_CU_COUNT": 2}


def repro(name, folder, *options, **more):
    return kwatch("repro", name, "--api", "opencl", "--dir", folder, *options, env=POCL, **more)


def rounds(told):
    return int(told.split(" rounds")[0].split()[-1])


def rows(folder):
    kwatch("convert", *traces(folder), "-o", folder / "launches.csv")
    with open(folder / "launches.csv", newline="") as file:
        return list(csv.DictReader(file))


def test_without_a_name_it_lists_the_reproducers():
    names = [line.split()[0] for line in kwatch("repro").stdout.splitlines()]
    assert " ".join(names) == (
        "steady atomics registers sudden empty swings power neighbour overlap host "
        "sync allocation pageable"
    )


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["nothing"], "no reproducer 'nothing'"),
        (["steady", "--api", "metal"], "--api takes"),
        (["steady", "--device", "-1"], "--device takes"),
        (["steady", "--device", "999"], "no device to run on"),
        (["steady", "--seconds", "0"], "--seconds takes"),
        (["steady", "--seconds", "nan"], "--seconds takes"),
        (["power", "--api", "opencl"], "power exists only in CUDA"),
        (["registers", "--api", "opencl"], "registers exists only in CUDA"),
        (["steady", "--diff", "--deadline", "1s"], "--deadline does not apply"),
    ],
)
def test_a_mistake_gets_one_line_and_no_trace(tmp_path, arguments, cause):
    done = kwatch("repro", "--dir", tmp_path, *arguments, status=2)
    assert cause in done.stderr
    assert (done.stdout, done.stderr.count("\n"), traces(tmp_path)) == ("", 1, [])


@pytest.mark.parametrize(
    "name, each_round",
    [
        ("steady", {"compute": 1, "stream_copy": 1, "histogram": 1}),
        ("atomics", {"compute": 1, "stream_copy": 1, "histogram": 1}),
        ("neighbour", {"compute": 1, "stream_copy": 1, "histogram": 1}),
        ("sudden", {"compute": 1, "compute_long": 1}),
        ("empty", {"empty": 1}),
        ("swings", {"stream_copy": 3}),
        ("sync", {"compute": 32, "stream_copy": 1, "histogram": 1}),
        ("overlap", {"compute": 1, "stream_copy": 1}),
    ],
)
def test_one_trace_holds_every_round(tmp_path, name, each_round):
    done = repro(name, tmp_path, "--json", *BRIEFLY)
    launches = counts(json.loads(done.stdout))
    assert {kernel: launches[kernel] / rounds(done.stderr) for kernel in each_round} == each_round
    assert len(traces(tmp_path)) == 1


def test_host_stalls_are_blamed_on_the_host(tmp_path):
    done = repro("host", tmp_path, "--json")
    check_finding("host", json.loads(done.stdout)["findings"], done.stderr)


def test_swings_has_three_sizes_and_transfers_on_another_queue(tmp_path):
    repro("swings", tmp_path, "--seconds", "1")
    launches = rows(tmp_path)
    kernels = [row for row in launches if row["kernel"] == "stream_copy"]
    transfers = [row for row in launches if row["kernel"] == "DtoD"]
    assert len({row["grid_x"] for row in kernels}) == 3
    assert 1 < len(transfers) < len(kernels)
    assert {row["stream"] for row in kernels}.isdisjoint(row["stream"] for row in transfers)


def test_diff_compares_a_run_without_the_disturbance_and_one_with_it(tmp_path):
    done = repro("overlap", tmp_path, "--diff", "--json", *BRIEFLY)
    assert "changes" in json.loads(done.stdout)
    disturbed = ["background_copy" in counts(report(path)) for path in traces(tmp_path)]
    assert sorted(disturbed) == [False, True]


def parents_of_running_processes():
    parents = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            state, parent = path.read_bytes().rpartition(b")")[2].split()[:2]
            if state != b"Z":
                parents[int(path.parent.name)] = int(parent)
    return parents


def test_neighbours_end_when_the_workload_is_killed():
    command = [BUILD / "kernels/workload", "neighbour", "opencl", "0", "600", "after"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as workload:
        workload.stderr.readline()
        parents = parents_of_running_processes()
        workload.kill()
    (neighbour,) = (pid for pid, parent in parents.items() if parent == workload.pid)
    deadline = time.monotonic() + 120
    while neighbour in parents_of_running_processes():
        assert time.monotonic() < deadline
        time.sleep(0.05)
