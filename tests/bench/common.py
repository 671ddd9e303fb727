"""What the rows share: where things are, how rounds are summed up and how a result is printed."""

import json
import math
import os
import statistics
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("KWATCH_BUILD", HERE.parent.parent / "build")).resolve()
PROGRAMS = BUILD / "tests/bench"
KWATCH = BUILD / "kwatch"
LIBRARY = BUILD / "libkwatch.so"
MIB = 1 << 20

T = TypeVar("T")


class Skip(Exception):
    """This machine lacks something that a row needs."""


class Failure(Exception):
    """A program under measurement went wrong."""


@dataclass(frozen=True)
class Plan:
    rows: Sequence[str]
    rounds: int
    copies: int
    scale: float
    scratch: Path
    other_library: Path | None
    left_out: Sequence[str]

    def scaled(self, count: float) -> int:
        return max(1, round(count * self.scale))


def cores(count: int | None) -> set[int]:
    """The last cores that we may use, since interrupts tend to go to the first."""
    return set(sorted(os.sched_getaffinity(0))[-(count or 0) :])


def clean_environment() -> dict[str, str]:
    return {key: value for key, value in os.environ.items() if not key.startswith("KWATCH_")}


def rotations(items: Sequence[T], rounds: int) -> Iterator[tuple[int, T]]:
    """Each item once a round, in an order that shifts so that none is always first."""
    for number in range(rounds):
        for place in range(len(items)):
            yield number, items[(number + place) % len(items)]


def differences(values: Sequence[float], base: Sequence[float]) -> list[float]:
    """Round by round, which cancels whatever slowed the whole machine for a while."""
    return [value - other for value, other in zip(values, base, strict=True)]


def summary(values: Sequence[float], digits: int = 0, sign: str = "") -> str:
    """The median, and the first and third quartiles."""
    low, _, high = statistics.quantiles(values, method="inclusive")
    return f"{statistics.median(values):{sign}.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def margin(values: Sequence[float], copies: int) -> float:
    """Two standard errors of the median, from how far the processes that took turns disagree."""
    medians = [statistics.median(values[copy::copies]) for copy in range(min(copies, len(values)))]
    return 2 * statistics.stdev(medians) / math.sqrt(len(medians)) if len(medians) > 2 else math.nan


def heading(row: str, text: str) -> None:
    print(f"\n{row}: {text}", flush=True)


def line(label: str, *cells: str) -> None:
    print(f"  {label:24}" + "".join(f"{cell:30}" for cell in cells).rstrip(), flush=True)


def target(text: str, value: float, limit: float, digits: int = 0) -> None:
    verdict = "met" if value <= limit else "MISSED"
    print(
        f"  target {verdict}: {text} is {value:.{digits}f}, at most {limit:.{digits}f}", flush=True
    )


def run(*command: object) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, env=clean_environment())
    if done.returncode:
        raise Failure(f"{' '.join(words)}: status {done.returncode}: {done.stderr.strip()}")
    return done.stdout


def report(path: Path) -> Any:
    return json.loads(run(KWATCH, "report", "--json", path))
