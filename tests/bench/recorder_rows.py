"""What recording costs the app, beside the peers and the floors."""

import contextlib
import importlib.util
import math
import os
import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from statistics import median

from common import (
    HERE,
    LIBRARY,
    MIB,
    PROGRAMS,
    Failure,
    Plan,
    Skip,
    clean_environment,
    cores,
    differences,
    heading,
    line,
    margin,
    report,
    rotations,
    run,
    summary,
    target,
)
from workers import (
    BARE,
    BARE_CUPTI,
    CLILOADER,
    KWATCH_BUDGET,
    KWATCH_CUPTI,
    KWATCH_DEFAULT,
    KWATCH_EVENTS,
    KWATCH_NODES,
    NSYS,
    NSYS_NODES,
    Setup,
    Team,
    Worker,
    kwatch,
)

CORES = 4
CORES_FOR_THREADS = 12
MODELS_MIB = 7000  # of the GPU, for a process of the models' rows
FLUSH_S = 1.3  # by when the recorder has written all that has finished

Times = dict[str, list[float]]


@contextlib.contextmanager
def team_of(plan: Plan, command: Sequence[str], setups: Sequence[Setup]) -> Iterator[Team]:
    """Ends by showing what the traces hold: a recorder that times nothing is cheap."""
    team = Team(plan)
    try:
        team.start(command, setups)
        try:
            team.await_ready()
        except Failure as failure:
            if team.first(setups[0]).pid == 0:
                raise Skip(f"it does not run here, {failure}") from None
            raise
        yield team
    finally:
        team.dismiss()
    print()
    for setup in setups:
        if setup.is_kwatch and setup.name in team.workers:
            worker = team.first(setup)
            held = report(worker.folder)
            counts = ", ".join(f"{held[key]} {key}" for key in ("launches", "untimed", "lost"))
            line(setup.name, f"its trace holds {counts}. {worker.log.read_text().strip()[-300:]}")
            by_design = sum(held["by_timer"].get(why, 0) for why in ("budget", "in_graph"))
            missing = held["lost"] + held["untimed"] - by_design
            target("the number that it failed to record or time", missing, 0)


def compare(
    team: Team, setups: Sequence[Setup], work: str, count: int, core_count: int, length: int = 1
) -> Times:
    entries = [(setup.name, setup, work) for setup in setups]
    return team.measure(entries, team.plan.scaled(count), core_count, length)


def show(times: Times, copies: int, unit: str = "ns", digits: int = 0) -> None:
    unit_ns = {"ns": 1, "us": 1e3, "ms": 1e6}[unit]
    base = [value / unit_ns for value in times[BARE.name]]
    line("", f"{unit} each", "added", "added, %")
    line(BARE.name, summary(base, digits))
    for label in (label for label in times if label != BARE.name):
        values = [value / unit_ns for value in times[label]]
        extra = differences(values, base)
        shares = [100 * each / median(base) for each in extra]
        error = margin(shares, copies)
        share = f"{median(shares):+.1f}" + ("" if math.isnan(error) else f" +- {error:.1f}")
        line(label, summary(values, digits), summary(extra, digits, "+"), share)


def added(times: Times, setup: Setup, over: str = BARE.name) -> float:
    return median(differences(times[setup.name], times[over]))


def target_percent(times: Times, setup: Setup, limit: float) -> None:
    if setup.name in times:
        share = 100 * added(times, setup) / median(times[BARE.name])
        target(f"what {setup.name} adds, in %,", share, limit, 1)


def target_share_of_peer(times: Times, peer: Setup, limit: float) -> None:
    if peer.name in times:
        peers = added(times, peer)
        share = added(times, KWATCH_DEFAULT) / peers if peers > 0 else float("inf")
        target(f"what kwatch adds over what {peer.name} adds", share, limit, 2)


def show_memory(team: Team, floor: Setup, launches: int) -> None:
    workers = team.first(floor), team.first(KWATCH_DEFAULT)
    beyond = []
    line("after launches", f"{floor.name}, MiB", "kwatch, MiB")
    for part in (1, 2, 3):
        for worker in workers:
            worker.turn("empty", launches // 2)
        base, ours = (worker.resident_bytes() / MIB for worker in workers)
        line(f"{part * launches} more", f"{base:.1f}", f"{ours:.1f}")
        beyond.append(ours - base)
    target(f"MiB beyond {floor.name}", max(beyond), 32, 1)


def need_cuda() -> None:
    if not (PROGRAMS / "cuda_worker").exists():
        raise Skip("built without nvcc")


LAUNCH_ROWS = {
    "empty": ("empty kernels back to back", 6000, CORES),
    "sync": ("empty kernels with a sync after each", 2500, CORES),
    "threads": ("empty kernels from 8 threads", 16000, CORES_FOR_THREADS),
}


def cuda_rows(plan: Plan) -> None:
    need_cuda()
    setups = [BARE, BARE_CUPTI, KWATCH_CUPTI, NSYS]
    events = [KWATCH_EVENTS] if "events" in plan.rows else []
    with team_of(plan, [str(PROGRAMS / "cuda_worker")], setups + events) as team:
        for row, (text, count, core_count) in LAUNCH_ROWS.items():
            if row in plan.rows:
                heading(row, text)
                times = compare(team, setups, row, count, core_count)
                show(times, plan.copies)
                target_share_of_peer(times, NSYS, 1)
                if BARE_CUPTI.name in times:
                    target("ns over bare CUPTI", added(times, KWATCH_CUPTI, BARE_CUPTI.name), 100)
        if "long" in plan.rows:
            heading("long", "kernels of 100 us back to back")
            times = compare(team, setups, "long", 200, CORES)
            show(times, plan.copies)
            target_percent(times, KWATCH_CUPTI, 1)
        if "solver" in plan.rows:
            heading("solver", "a step of a solver, which the host reads back")
            times = compare(team, setups, "solver", 60, CORES)
            show(times, plan.copies, "us", 1)
            target_share_of_peer(times, NSYS, 0.4)
        if events:
            heading("events", "empty kernels back to back, under the event timer")
            entries = [(setup.name, setup, "empty") for setup in (BARE, KWATCH_EVENTS)]
            floor = "bare event pair"
            times = team.measure([*entries, (floor, BARE, "pairs")], plan.scaled(5000), CORES)
            show(times, plan.copies)
            target(f"ns over a {floor}", added(times, KWATCH_EVENTS, floor), 150)
        if "memory" in plan.rows:
            heading("memory", "resident memory under CUDA launches at full speed")
            show_memory(team, BARE_CUPTI, plan.scaled(120000))


def trace_so_far(worker: Worker) -> tuple[int, int]:
    """Its bytes and its launches."""
    time.sleep(FLUSH_S)
    copy = shutil.copy(next(worker.folder.glob("*.kwatch")), worker.folder.parent)
    return os.path.getsize(copy), report(Path(copy))["launches"]


def show_size(worker: Worker, steps: int) -> None:
    """In one stretch, since the pauses between turns would make frames smaller than usual."""
    worker.rest(False)
    before = trace_so_far(worker)
    worker.do("step", steps)
    size, launches = differences(trace_so_far(worker), before)
    worker.rest(True)
    line("kwatch", f"{size:.0f} bytes for {launches:.0f} launches, {launches / steps:.0f} a step")
    target("bytes a launch", size / launches, 5, 2)


def torch_team(plan: Plan, setups: Sequence[Setup], *modules: str) -> AbstractContextManager[Team]:
    for module in "torch", *modules:
        if not importlib.util.find_spec(module):
            raise Skip(f"{sys.executable} has no {module}")
    return team_of(plan, [sys.executable, str(HERE / "torch_worker.py")], setups)


def other_build(plan: Plan) -> list[Setup]:
    library = plan.other_library
    return [kwatch("kwatch, other build", LD_PRELOAD=str(library.resolve()))] if library else []


STEP_ROWS = {
    "step": ("a launch-bound PyTorch training step", 1),
    "steps": ("the same step 60 times on end, with the costs that come rarely", 20),
}


def torch_rows(plan: Plan) -> None:
    need_cuda()
    setups = [BARE, BARE_CUPTI, KWATCH_DEFAULT, *other_build(plan), KWATCH_BUDGET, NSYS]
    nodes = [KWATCH_NODES, NSYS_NODES] if "decode" in plan.rows else []
    with torch_team(plan, setups + nodes) as team:
        for row, (text, length) in STEP_ROWS.items():
            if row in plan.rows:
                heading(row, text)
                times = compare(team, setups, "step", 3, CORES, length)
                show(times, plan.copies, "ms", 3)
                target_share_of_peer(times, NSYS, 0.4)
                target_percent(times, KWATCH_BUDGET, 2)
        if "size" in plan.rows:
            heading("size", "the trace of that training step")
            show_size(team.first(KWATCH_DEFAULT), plan.scaled(250))
        # Last, since kwatch then leaves CUPTI. Each turn holds a replay that is timed by node.
        if "decode" in plan.rows:
            heading("decode", "a decode loop that replays a CUDA graph")
            team.prepare("decode")
            times = compare(team, setups + nodes, "decode", 100, CORES, length=5)
            show(times, plan.copies, "us", 1)
            target_percent(times, KWATCH_DEFAULT, 3)
            target_share_of_peer(times, NSYS, 1)
            target_percent(times, KWATCH_BUDGET, 2)


MODEL_ROWS = {
    "gpt": "a step of GPT-2's training",
    "vision": "a step of ResNet-50's training",
    "serve": "GPT-2 answers a request",
}


def within_gpu_memory(plan: Plan, setups: Sequence[Setup]) -> Plan:
    """With no more copies than the GPU holds, since each process keeps its models there."""
    if not shutil.which("nvidia-smi"):
        raise Skip("there is no nvidia-smi")
    query = "--query-gpu=memory.free", "--format=csv,noheader,nounits"
    free_mib = int(run("nvidia-smi", *query).split()[0])
    needed_mib = MODELS_MIB * sum(setup.is_in(plan) for setup in setups)
    if free_mib < needed_mib:
        raise Skip(f"it needs {needed_mib} MiB of the GPU's memory, and {free_mib} are free")
    return replace(plan, copies=min(plan.copies, free_mib // needed_mib))


def model_rows(plan: Plan) -> None:
    setups = [BARE, BARE_CUPTI, KWATCH_DEFAULT, *other_build(plan), KWATCH_BUDGET, NSYS]
    plan = within_gpu_memory(plan, setups)
    with torch_team(plan, setups, "torchvision", "transformers") as team:
        for row in plan.rows:
            heading(row, MODEL_ROWS[row])
            team.prepare(row)
            times = compare(team, setups, row, 1, CORES)
            show(times, plan.copies, "ms", 2)
            target_share_of_peer(times, NSYS, 0.4)


def opencl_row(plan: Plan, device: str) -> None:
    def on_device(setup: Setup) -> Setup:
        # More threads than cores would measure the scheduler. PoCL 3 and 4 spell this differently.
        threads = {"POCL_MAX_PTHREAD_COUNT": "1", "POCL_CPU_MAX_CU_COUNT": "1"}
        return replace(setup, environment={**setup.environment, **threads, "BENCH_DEVICE": device})

    setups = [on_device(setup) for setup in (BARE, KWATCH_DEFAULT, CLILOADER)]
    with team_of(plan, [str(PROGRAMS / "opencl_worker")], setups) as team:
        heading(f"opencl-{device}", "trivial OpenCL launches, with a clFinish after every 100")
        entries = [(setup.name, setup, "empty") for setup in setups]
        entries.insert(1, ("bare profiling events", BARE, "events"))
        times = team.measure(entries, plan.scaled(8000 if device == "cpu" else 3000), CORES)
        show(times, plan.copies)
        target_share_of_peer(times, CLILOADER, 0.5)
        show_memory(team, BARE, plan.scaled(300000 if device == "cpu" else 50000))


def idle_row(plan: Plan) -> None:
    heading("idle", "a process that launches nothing: /bin/true, from spawn to exit")
    preload = {"LD_PRELOAD": str(LIBRARY), "KWATCH_DIR": str(plan.scratch)}
    bare = clean_environment()
    environments = {BARE.name: bare, KWATCH_DEFAULT.name: bare | preload}
    times: Times = {name: [] for name in environments}
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores(1))
    for _, name in rotations(list(environments), 5 * plan.rounds):
        start = time.monotonic_ns()
        os.waitpid(os.posix_spawn("/bin/true", ["true"], environments[name]), 0)
        times[name].append(time.monotonic_ns() - start)
    os.sched_setaffinity(0, allowed)
    show(times, plan.copies, "us")
    target("us added", added(times, KWATCH_DEFAULT) / 1e3, 1000)
