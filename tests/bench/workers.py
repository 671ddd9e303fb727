"""Warmed-up processes, each under one way of timing, that take turns. turns.h has the protocol."""

import contextlib
import os
import re
import shutil
import signal
import socket
import struct
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from common import LIBRARY, PROGRAMS, Failure, Plan, clean_environment, cores, rotations

ANSWER_TIMEOUT_S = 120
EXIT_TIMEOUT_S = 10


@dataclass(frozen=True)
class Setup:
    """A way of timing launches. In its words, {} stands for the folder that it may write to."""

    name: str
    environment: Mapping[str, str] = field(default_factory=dict)
    wrapper: Sequence[str] = ()

    @property
    def is_kwatch(self) -> bool:
        return "KWATCH_DIR" in self.environment

    @property
    def is_installed(self) -> bool:
        return not self.wrapper or shutil.which(self.wrapper[0]) is not None

    def is_in(self, plan: Plan) -> bool:
        return self.is_installed and self.name not in plan.left_out


def kwatch(name: str, **settings: str) -> Setup:
    return Setup(name, {"LD_PRELOAD": str(LIBRARY), "KWATCH_DIR": "{}", **settings})


BARE = Setup("none")
BARE_CUPTI = Setup("bare CUPTI", {"CUDA_INJECTION64_PATH": str(PROGRAMS / "libbare_cupti.so")})
KWATCH_DEFAULT = kwatch("kwatch")
KWATCH_CUPTI = kwatch("kwatch", KWATCH_TIMER="cupti")
KWATCH_NODES = kwatch("kwatch, graph nodes", KWATCH_TIMER="cupti")
KWATCH_EVENTS = kwatch("kwatch, events", KWATCH_TIMER="events")
KWATCH_BUDGET = kwatch("kwatch, 1% budget", KWATCH_BUDGET="1%")
NSYS = Setup(
    "nsys",
    wrapper=[
        os.environ.get("NSYS", "nsys"),
        *"profile -t cuda -s none --cpuctxsw=none -o {}/nsys".split(),
    ],
)
NSYS_NODES = Setup("nsys, graph nodes", wrapper=[*NSYS.wrapper, "--cuda-graph-trace=node"])
CLILOADER = Setup(
    "cliloader -cdt",
    wrapper=[os.environ.get("CLILOADER", "cliloader"), "-cdt", "--dump-dir", "{}"],
)


class Worker:
    def __init__(self, setup: Setup, command: Sequence[str], scratch: Path) -> None:
        self.setup = setup
        self.folder = Path(tempfile.mkdtemp(dir=scratch))
        self.log = self.folder / "log"
        self.pid = 0
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.bind(str(self.folder / "socket"))
        self.socket.listen()
        words = [word.format(self.folder) for word in setup.wrapper]
        settings = {key: value.format(self.folder) for key, value in setup.environment.items()}
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*words, *command, self.socket.getsockname()],
                env=clean_environment() | {"PYTHONHASHSEED": "0"} | settings,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def failure(self) -> Failure:
        return Failure(f"under {self.setup.name}: {self.log.read_text().strip()[-1000:]}")

    def await_ready(self) -> None:
        self.socket.settimeout(0.1)
        while self.process.poll() is None:
            with contextlib.suppress(TimeoutError):
                connection, _ = self.socket.accept()
                self.socket.close()
                self.socket = connection
                self.socket.settimeout(ANSWER_TIMEOUT_S)
                credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
                self.pid = struct.unpack("3i", credentials)[0]
                return
        raise self.failure()

    def pin(self, core_count: int | None) -> None:
        """Cores differ in speed, so the main threads of all workers get the same one. None frees
        them again."""
        for task in Path(f"/proc/{self.pid}/task").iterdir():
            count = 1 if int(task.name) == self.pid and core_count else core_count
            with contextlib.suppress(ProcessLookupError):
                os.sched_setaffinity(int(task.name), cores(count))

    def rest(self, resting: bool) -> None:
        """kwatch samples even when idle, which must not slow the others' turns. The bare program
        is stopped alike, in case stopping costs something."""
        if not self.setup.wrapper and self.pid and self.process.poll() is None:
            os.kill(self.pid, signal.SIGSTOP if resting else signal.SIGCONT)

    def order(self, work: str, count: int) -> None:
        with contextlib.suppress(OSError):  # the answer will fail too
            self.socket.sendall(f"{work} {count}\n".encode())

    def answer(self) -> int:
        try:
            return int(self.socket.recv(64))
        except (OSError, ValueError):
            raise self.failure() from None

    def do(self, work: str, count: int) -> float:
        """Returns the nanoseconds that each of `count` took."""
        self.order(work, count)
        return self.answer() / count

    def turn(self, work: str, count: int, length: int = 1) -> float:
        self.rest(False)
        self.do(work, count)  # brings back the caches and the GPU, and wakes kwatch's writer
        each_ns = self.do(work, count * length)
        self.rest(True)
        return each_ns

    def resident_bytes(self) -> int:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(r"VmRSS:\s*(\d+) kB", status)[0]) * 1024

    def dismiss(self) -> None:
        self.rest(False)
        self.socket.close()

    def await_exit(self) -> None:
        try:
            self.process.wait(EXIT_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


class Team:
    """Several copies of a program under each setup: two processes of one program differ too."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.workers: dict[str, list[Worker]] = {}

    def __iter__(self) -> Iterator[Worker]:
        return (worker for copies in self.workers.values() for worker in copies)

    def first(self, setup: Setup) -> Worker:
        return self.workers[setup.name][0]

    def start(self, command: Sequence[str], setups: Sequence[Setup]) -> None:
        for setup in setups:
            if not setup.is_installed:
                print(f"{setup.name} is left out: {setup.wrapper[0]} is not installed")
            if setup.is_in(self.plan):
                self.workers[setup.name] = [
                    Worker(setup, command, self.plan.scratch) for _ in range(self.plan.copies)
                ]

    def await_ready(self) -> None:
        for worker in self:
            worker.await_ready()
            worker.rest(True)

    def prepare(self, work: str) -> None:
        """Has all set the work up side by side, which takes seconds for a model."""
        for worker in self:
            worker.rest(False)
            worker.pin(None)
            worker.order(work, 1)
        for worker in self:
            worker.answer()
            worker.rest(True)

    def measure(
        self,
        entries: Sequence[tuple[str, Setup, str]],
        count: int,
        core_count: int,
        length: int = 1,
    ) -> dict[str, list[float]]:
        """Times each (label, setup, work) in interleaved rounds, after a long first turn.

        Turns that are timed for several times the usual `length` get that much fewer rounds."""
        entries = [entry for entry in entries if entry[1].name in self.workers]
        for _, setup, work in entries:
            for worker in self.workers[setup.name]:
                worker.pin(core_count)
                worker.turn(work, 2 * count)
        times: dict[str, list[float]] = {label: [] for label, _, _ in entries}
        for number, (label, setup, work) in rotations(entries, max(2, self.plan.rounds // length)):
            worker = self.workers[setup.name][number % self.plan.copies]
            times[label].append(worker.turn(work, count, length))
        return times

    def dismiss(self) -> None:
        for worker in self:
            worker.dismiss()
        for worker in self:
            worker.await_exit()
