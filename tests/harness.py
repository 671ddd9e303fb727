"""Runs the built command and library as a user would."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("KWATCH_BUILD", ROOT / "build"))
KWATCH = BUILD / "kwatch"
LIBRARY = BUILD / "libkwatch.so"
DATA = ROOT / "tests/data"


def run(*command, env=None, status=0, timeout=300, **options):
    """Runs a command with `env` added to the environment. status=None accepts any."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("KWATCH_")}
    done = subprocess.run(
        [str(word) for word in command],
        env=inherited | {k: str(v) for k, v in (env or {}).items()},
        capture_output=True,
        text=True,
        timeout=timeout,
        **options,
    )
    assert status is None or done.returncode == status, done.stdout + done.stderr
    return done


def kwatch(*arguments, **options):
    return run(KWATCH, *arguments, **options)


def record(folder, *command, env=None, **options):
    """Runs a command under the library, with its traces going to `folder`."""
    preload = {"LD_PRELOAD": LIBRARY, "KWATCH_DIR": folder}
    return run(*command, env=preload | (env or {}), **options)


def report(*arguments, **options):
    return json.loads(kwatch("report", "--json", *arguments, **options).stdout)


def counts(result):
    """Maps each kernel of a report to its number of launches."""
    return {kernel["name"]: kernel["launches"] for kernel in result["kernels"]}


def traces(folder):
    return sorted(Path(folder).glob("*.kwatch"))
