"""Debug builds, code from PTX and the start-up, and advice that fits what differs in two builds."""

import json
import sys

import made_runs
import pytest
import trace_format
from harness import kwatch, record, report
from made_runs import MS, SECOND, WHOLE_RUN, steady
from simulated_runs import HOPPER

OPTIMIZED, DEBUG, FROM_PTX = 1, 2, 4
ALLOCATION, COMPILE = 2, 3
CODE = dict(grid_x=4096, grid_y=1, grid_z=1, block_x=256, block_y=1, block_z=1)
CODE |= dict(registers=32, code_hash=1, architecture=90, code_flags=OPTIMIZED)


@pytest.fixture
def made(tmp_path):
    def made(factor=1, names=("flux", "update"), facts=(), activities=(), **code):
        frames = made_runs.frames(2, dict.fromkeys(names, steady), usual_ns=factor * MS)
        for frame in frames:
            frame["launches"] = [launch | CODE | code for launch in frame["launches"]]
        for whose, values in (WHOLE_RUN, dict(facts)), (0, HOPPER):
            frames[0]["facts"] += [
                dict(device=whose, key=k, value=str(v)) for k, v in values.items()
            ]
        frames[0]["activities"] = list(activities)
        return trace_format.write(tmp_path / f"{len(list(tmp_path.iterdir()))}.kwatch", *frames)

    return made


def diff(before, after):
    return json.loads(kwatch("diff", "--json", before, after).stdout)


def told(*arguments):
    return " ".join(kwatch(*arguments).stdout.split())


def test_a_debug_build_is_one_change_whatever_it_does_to_registers(made):
    before, after = made(), made(4, code_hash=2, code_flags=DEBUG, registers=128, local_bytes=900)
    (change,) = diff(before, after)["changes"]
    assert (change["cause"], change["detail"]) == ("code", "debug_build")
    assert "without -G" in told("diff", before, after)
    assert "in BEFORE, it is a debug build" in told("diff", after, before)


def test_a_rank_that_runs_a_debug_build_is_the_straggler(made, tmp_path):
    for rank in range(3):
        code = dict(factor=4, code_hash=2, code_flags=DEBUG) if rank == 1 else {}
        trace = made(facts=dict(job="job", rank=rank, started_ns=-rank * SECOND), **code)
        trace.rename(tmp_path / made_runs.recorded_name(rank))
    result = report(tmp_path)
    assert [(f["kind"], f["detail"]) for f in result["findings"]] == [("straggler", "debug_build")]
    assert result["start_up"]["ns"] == pytest.approx(3 * SECOND, rel=0.001)


def test_two_debug_builds_differ_for_another_reason(made):
    after = made(2, code_hash=2, code_flags=DEBUG)
    assert diff(made(code_flags=DEBUG), after)["changes"][0]["detail"] is None


def test_one_run_points_out_its_debug_build(made):
    trace = made(code_flags=DEBUG)
    assert [report(t)["debug_share"] for t in (trace, made(), made(code_flags=0))] == [1, 0, None]
    assert "This is a debug build (-G)" in told("report", trace)
    assert told("watch", "--once", trace).count("This is a debug build (-G)") == 1
    assert "debug" not in told("report", made())


@pytest.mark.parametrize("ptx_ns, cost", [(SECOND, "took 1.00 s."), (2 * MS, "its cache")])
def test_the_jit_is_named_with_its_time_and_the_fix(made, ptx_ns, cost):
    started = dict(started_ns=SECOND // 2)
    trace = made(
        code_flags=OPTIMIZED | FROM_PTX, ptx_target=75, facts=started | dict(ptx_ns=ptx_ns)
    )
    text = told("report", trace)
    assert "from PTX for sm_75" in text and cost in text and "-arch=sm_90" in text
    assert report(trace)["start_up"]["ptx_ns"] == ptx_ns
    assert "Only in AFTER does the driver's JIT" in told("diff", made(facts=started), trace)


def test_the_start_up_is_reported_and_taken_apart(made):
    calls = [
        dict(time=-2 * SECOND, duration=2 * SECOND, busy_ns=ns, count=9, kind=kind, stack_ns=None)
        for kind, ns in [(COMPILE, 1500 * MS), (ALLOCATION, 200 * MS)]
    ]
    trace = made(facts=dict(started_ns=-3 * SECOND), activities=calls)
    figures = dict(ns=4 * SECOND, building_ns=1500 * MS, allocating_ns=200 * MS, ptx_ns=None)
    assert report(trace)["start_up"] == pytest.approx(figures, rel=0.001)
    assert "after a start-up of 4.00 s" in told("report", trace)
    assert "1.50 s went into building" in told("report", trace)
    assert "after 4.00 s in AFTER" in told("diff", made(facts=dict(started_ns=0)), trace)
    assert (
        report(made())["start_up"]["ns"] is report("--from", "1", trace)["start_up"]["ns"] is None
    )


@pytest.mark.parametrize(
    "factor, code, cause, advice",
    [
        (2, dict(registers=128), "occupancy", "cap its registers"),
        (2, dict(registers=128, local_bytes=64), "occupancy", "would only make it spill more"),
        (50, dict(registers=128, local_bytes=64, code_flags=0), "code", "no debug build"),
        (2, dict(registers=24, local_bytes=64), "code", "allow it the registers that it had"),
        (2, dict(architecture=80), "code", "-arch=native"),
        (2, dict(code_flags=OPTIMIZED | FROM_PTX, ptx_target=75), "code", "-arch=native"),
        (2, {}, "code", "a double constant"),
    ],
)
def test_advice_follows_what_differs_in_the_code(made, factor, code, cause, advice):
    change = diff(made(), made(factor, code_hash=2, **code))["changes"][0]
    assert change["cause"] == cause and advice in change["advice"]


@pytest.mark.parametrize(
    "before, after, advice",
    [
        ("_Z4fluxPKfPf", "_Z4fluxPKdPd", "the type became double"),
        ("ampere_sgemm_128x64_nn", "sm90_xmma_gemm_f64f64_f64f64_f64_nn", "the type became double"),
        ("_Z4fluxP6__half", "_Z4fluxPf", "the type became float"),
        ("_Z4fluxILi4EEvPf", "_Z4fluxILi1EEvPf", "template arguments"),
        ("_Z5flashP6__half", "ampere_sgemm_128x64_nn", "see what selects them"),
        ("_Z4tilePf", "_Z18tile_double_bufferPf", "see what selects them"),
        ("kernel_0f32aaaaaaaa", "kernel_f64f64aaaaaa", "see what selects them"),
    ],
)
def test_advice_follows_what_differs_in_the_kernels_names(made, before, after, advice):
    change = diff(made(names=["same", before]), made(2, names=["same", after]))["changes"]
    assert [advice in c["advice"] for c in change if c["cause"] == "kernel_choice"] == [True]


@pytest.mark.parametrize("name, has_tool", [("NVIDIA L4", True), ("AMD Radeon RX 7800", False)])
def test_nvidias_tools_are_advised_only_for_its_devices(tmp_path, name, has_tool):
    frames = made_runs.frames(6, dict(flux=made_runs.slower(3)), with_clocks=True)
    frames[0]["facts"].append(dict(device=0, key="name", value=name))
    finding = report(trace_format.write(tmp_path / "t.kwatch", *frames))["findings"][0]
    assert (finding["cause"], "nvidia-smi" in finding["advice"]) == ("clocks", has_tool)


def test_an_opencl_build_without_optimization_after_a_long_start_up(tmp_path):
    program = """if True:
        import time, pyopencl as cl
        time.sleep(0.5)
        queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
        built = cl.Program(queue.context, "kernel void work() {}").build("-cl-opt-disable")
        built.work(queue, (1,), None).wait()"""
    record(tmp_path, sys.executable, "-c", program)
    result = report(tmp_path)
    assert "debug build (-cl-opt-disable" in str(result["notes"])
    assert (
        result["start_up"]["ns"] > 0.5 * SECOND + result["start_up"]["building_ns"] > 0.5 * SECOND
    )
