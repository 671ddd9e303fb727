"""Runs the programs of tests/recorder under the library, and reads their traces."""

import os
import struct
import subprocess
import time
from collections import Counter
from contextlib import contextmanager, suppress

import trace_format
import zstd_frames
from harness import BUILD, LIBRARY, ROOT, record, report, traces

PROGRAMS = BUILD / "tests/recorder"
STEPS = PROGRAMS / "steps"
LOOP = PROGRAMS / "opencl_loop"
FAKE = {"LD_LIBRARY_PATH": PROGRAMS / "fake"}

KERNEL, GRAPH, COPY, FILL = range(4)
TIMER_OPENCL, UNTIMED_BUDGET, UNTIMED_UNFINISHED = 3, 4, 6
SPAN_SLOW_CALL, SPAN_RECORDER, SPAN_STILL_RUNNING = 2, 3, 5
LOSS_DISK = 2


def preloading(*libraries):
    return {"LD_PRELOAD": " ".join(map(str, libraries))}


BAD_SYSTEM_LIBRARY = PROGRAMS / "libbad_system.so"
BAD_SYSTEM = FAKE | preloading(LIBRARY, BAD_SYSTEM_LIBRARY)


def steps(folder, words, **options):
    """Runs tests/recorder/steps.c, with `folder` as its own and that of its traces."""
    return record(folder, STEPS, *words.split(), cwd=folder, **options)


def loop_line(mark):
    """As `name:line`, the line of opencl_loop.c that ends in a comment with this word."""
    lines = (ROOT / "tests/recorder/opencl_loop.c").read_text().splitlines()
    (number,) = [n for n, line in enumerate(lines, 1) if line.endswith(f"/* {mark} */")]
    return f"opencl_loop.c:{number}"


@contextmanager
def running(folder, *command, env=None):
    """Records a program in the background. Its input ends when the block does."""
    settings = {"LD_PRELOAD": LIBRARY, "KWATCH_DIR": folder} | (env or {})
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    environment = os.environ | {name: str(value) for name, value in settings.items()}
    with subprocess.Popen(command, env=environment, cwd=folder, text=True, **pipes) as process:
        try:
            yield process
            process.output, process.errors = process.communicate(timeout=60)
        finally:
            process.kill()


def wait_until(condition):
    """The condition may read a trace in the middle of a write."""
    for _ in range(600):
        with suppress(struct.error, zstd_frames.ZstdError):
            if condition():
                return
        time.sleep(0.1)
    raise TimeoutError


def only_trace(folder):
    (path,) = traces(folder)
    return trace_format.read(path)


def wait_for_launches(folder, count):
    wait_until(lambda: traces(folder) and len(only_trace(folder)["launches"]) == count)


def timed_counts(folder):
    """How many launches each trace holds, in order of size. All must be timed, and none lost."""
    results = [report(path) for path in traces(folder)]
    assert [(result["untimed"], result["lost"]) for result in results] == [(0, 0)] * len(results)
    return sorted(result["launches"] for result in results)


def timers_by_name(trace):
    return Counter((launch["name"], launch["timer"]) for launch in trace["launches"])
