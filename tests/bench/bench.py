"""Measures kwatch against its targets. docs/performance.md has the method."""

import argparse
import os
import platform
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import analyzer_rows
import recorder_rows
from common import Failure, Plan, Skip, run

# The rows of one entry share their processes or their inputs.
SUITES: list[tuple[str, list[str], Callable[[Plan], None]]] = [
    (
        "gpu",
        ["empty", "sync", "threads", "long", "solver", "events", "memory"],
        recorder_rows.cuda_rows,
    ),
    ("gpu", ["step", "steps", "size", "decode"], recorder_rows.torch_rows),
    ("gpu", list(recorder_rows.MODEL_ROWS), recorder_rows.model_rows),
    ("gpu", ["opencl-gpu"], partial(recorder_rows.opencl_row, device="gpu")),
    ("cpu", ["opencl-cpu"], partial(recorder_rows.opencl_row, device="cpu")),
    ("cpu", ["idle"], recorder_rows.idle_row),
    ("analyzer", analyzer_rows.ROWS, analyzer_rows.rows),
]


def parse_arguments() -> argparse.Namespace:
    groups: dict[str, list[str]] = {}
    for group, rows, _ in SUITES:
        groups.setdefault(group, []).extend(rows)
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="groups and their rows:\n"
        + "".join(f"  {group:10}{' '.join(rows)}\n" for group, rows in groups.items())
        + "\nNSYS and CLILOADER name peers that are not on the PATH.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", help="rows or groups (default: all)")
    parser.add_argument("--rounds", type=int, default=60, help="of the recorder's rows (60)")
    parser.add_argument("--copies", type=int, default=4, help="processes for each setup (4)")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the work of a round")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave traces and logs there")
    parser.add_argument(
        "--against", type=Path, metavar="LIBRARY", help="another libkwatch.so for the PyTorch rows"
    )
    parser.add_argument(
        "--without", action="append", default=[], metavar="SETUP", help="leave out, as 'bare CUPTI'"
    )
    arguments = parser.parse_args()
    if arguments.rounds < 2 or arguments.copies < 1 or not arguments.scale > 0:
        parser.error("it takes 2 rounds, 1 copy and a scale above 0")
    arguments.rows = [row for name in arguments.rows or groups for row in groups.get(name, [name])]
    if unknown := set(arguments.rows).difference(*groups.values()):
        parser.error(f"no row is called {min(unknown)}; --help lists them")
    return arguments


def describe_machine() -> None:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = models[0] if models else platform.machine()
    print(f"{processor}, {len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f}")
    if shutil.which("nvidia-smi"):
        print(run("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"), end="")
    print("Figures are medians of interleaved rounds, with the quartiles in brackets.", flush=True)


def main() -> int:
    """A missed target is a result. Only a program that went wrong fails the benchmark."""
    arguments = parse_arguments()
    describe_machine()
    status = 0
    for _, rows, measure in SUITES:
        if not (wanted := [row for row in rows if row in arguments.rows]):
            continue
        start = time.monotonic()
        with tempfile.TemporaryDirectory(prefix="kwatch-bench-") as scratch:
            sizes = arguments.rounds, arguments.copies, arguments.scale
            plan = Plan(wanted, *sizes, Path(scratch), arguments.against, arguments.without)
            try:
                measure(plan)
                print(f"  ({time.monotonic() - start:.0f} s)", flush=True)
            except Skip as reason:
                print(f"\n{', '.join(wanted)}: skipped: {reason}", flush=True)
            except Failure as failure:
                print(f"\n{', '.join(wanted)}: FAILED: {failure}", flush=True)
                status = 1
            if arguments.keep:
                no_sockets = shutil.ignore_patterns("socket")
                shutil.copytree(scratch, arguments.keep, ignore=no_sockets, dirs_exist_ok=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
