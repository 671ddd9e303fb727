"""How long the command takes on large inputs, on two cores, and how much memory it needs."""

import os
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median

import foreign
from common import (
    KWATCH,
    MIB,
    PROGRAMS,
    Failure,
    Plan,
    cores,
    heading,
    line,
    rotations,
    run,
    summary,
    target,
)

CORES = 2
ROUNDS = 3
USUAL_LAUNCHES = 1e6
USUAL_FOREIGN_LAUNCHES = 1e5  # other profilers record seconds, not hours
LINEAR = 13  # the most that ten times the input may cost: caches make the larger a little slower

Arguments = Sequence[str | Path]


@dataclass
class Cost:
    seconds: list[float] = field(default_factory=list)
    cpu_seconds: list[float] = field(default_factory=list)
    peak_mib: float = 0

    def add_run(self, arguments: Arguments, log: Path) -> None:
        start = time.monotonic()
        with log.open("w") as errors:
            process = subprocess.Popen(
                [KWATCH, *arguments],
                stdout=subprocess.DEVNULL,
                stderr=errors,
                preexec_fn=lambda: os.sched_setaffinity(0, cores(CORES)),
            )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            raise Failure(f"kwatch {arguments[0]}: {log.read_text().strip()}")
        self.seconds.append(time.monotonic() - start)
        self.cpu_seconds.append(usage.ru_utime + usage.ru_stime)
        self.peak_mib = max(self.peak_mib, usage.ru_maxrss / 1024)


def measure(plan: Plan, commands: dict[int, Arguments]) -> list[Cost]:
    """Runs the command for each number of launches."""
    costs = {launches: Cost() for launches in commands}
    for _, launches in rotations(list(commands), ROUNDS):
        costs[launches].add_run(commands[launches], plan.scratch / "log")
        for output in plan.scratch.glob("output.*"):
            output.unlink()
    line("launches", "s", "s of CPU", "MiB at most")
    for launches, cost in costs.items():
        cells = summary(cost.seconds, 2), summary(cost.cpu_seconds, 2), f"{cost.peak_mib:.0f}"
        line(f"{launches:,}", *cells)
    return list(costs.values())


def trace(plan: Plan, launches: int, shapes: int = 100, seed: int = 1) -> Path:
    path = plan.scratch / f"{launches}-{shapes}-{seed}.kwatch"
    if not path.exists():
        run(PROGRAMS / "generate", path, launches, shapes, seed)
    return path


def converted(ending: str, plan: Plan, launches: int) -> Path:
    path = plan.scratch / f"{launches}{ending}"
    if not path.exists():
        run(KWATCH, "convert", trace(plan, launches), "-o", path)
    return path


def report_on_csv(plan: Plan, launches: int) -> Arguments:
    return "report", converted(".csv", plan, launches)


def report_on(write: Callable[[Path, Path], None], plan: Plan, launches: int) -> Arguments:
    path = plan.scratch / f"{launches}-{write.__name__}"
    write(converted(".csv", plan, launches), path)
    return "report", path


def convert_to(ending: str, plan: Plan, launches: int) -> Arguments:
    return "convert", trace(plan, launches), "-o", plan.scratch / f"output{ending}"


def diff(plan: Plan, launches: int) -> Arguments:
    return "diff", trace(plan, launches), trace(plan, launches, seed=2)


def html(plan: Plan, launches: int) -> Arguments:
    return "report", "--html", plan.scratch / "output.html", trace(plan, launches)


def redact(plan: Plan, launches: int) -> Arguments:
    key, output = plan.scratch / "key", plan.scratch / "output.kwatch"
    return "redact", "--key", key, trace(plan, launches), "-o", output


def watch(plan: Plan, launches: int) -> Arguments:
    return "watch", "--once", "--from-start", trace(plan, launches)


# Launches, shapes, and the most seconds and MiB.
REPORT_ROWS = {
    "report": (1e7, 100, 1.5, None),
    "huge": (1e8, 100, 20, 1024),
    "shapes": (1e7, 100_000, 20, 1024),
}

SCALING_ROWS: dict[str, tuple[str, float, Callable[[Plan, int], Arguments]]] = {
    "diff": ("diff of two traces", USUAL_LAUNCHES, diff),
    "html": ("report --html", USUAL_LAUNCHES, html),
    "watch": ("watch, catching up with a trace", USUAL_LAUNCHES, watch),
    "redact": ("redact", USUAL_LAUNCHES, redact),
    "to-kwatch": ("convert to a trace", USUAL_LAUNCHES, partial(convert_to, ".kwatch")),
    "to-csv": ("convert to CSV", USUAL_LAUNCHES, partial(convert_to, ".csv")),
    "to-perfetto": ("convert for Perfetto", USUAL_FOREIGN_LAUNCHES, partial(convert_to, ".json")),
    "from-csv": ("report on CSV", USUAL_FOREIGN_LAUNCHES, report_on_csv),
    **{
        f"from-{name}": (f"report on {text}", USUAL_FOREIGN_LAUNCHES, partial(report_on, write))
        for name, text, write in [
            ("nsys", "an nsys export", foreign.write_nsys),
            ("pytorch", "a PyTorch profile", foreign.write_pytorch),
            ("nvprof", "nvprof's CSV", foreign.write_nvprof),
        ]
    },
}

ROWS = [*REPORT_ROWS, *SCALING_ROWS]


def report_row(plan: Plan, row: str) -> None:
    usual, shapes, most_seconds, most_mib = REPORT_ROWS[row]
    launches = plan.scaled(usual)
    path = trace(plan, launches, shapes)
    heading(row, f"a full report on {shapes:,} shapes, from {path.stat().st_size / MIB:.0f} MiB")
    (cost,) = measure(plan, {launches: ("report", path)})
    target("the time in s", median(cost.seconds), most_seconds * plan.scale, 2)
    if most_mib:
        target("the memory in MiB", cost.peak_mib, most_mib)


def scaling_row(plan: Plan, row: str) -> None:
    text, usual, command = SCALING_ROWS[row]
    heading(row, text)
    sizes = plan.scaled(usual), 10 * plan.scaled(usual)
    small, large = measure(plan, {launches: command(plan, launches) for launches in sizes})
    growth = median(large.cpu_seconds) / median(small.cpu_seconds)
    target("the CPU time at ten times the size, as a factor,", growth, LINEAR, 1)


def rows(plan: Plan) -> None:
    for row in plan.rows:
        (report_row if row in REPORT_ROWS else scaling_row)(plan, row)
