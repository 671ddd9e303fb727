"""Reads what a trace holds beside the launches' times."""

import json
import os
import re
import sys
from pathlib import Path
from types import SimpleNamespace

from harness import BUILD, ROOT, run

PROGRAMS = BUILD / "tests/context"
SOURCES = ROOT / "tests/context"


def find_pythons():
    """One of each release: those that `make deps` installs, or else pyenv's; or else this one.
    Then those that PYTHONS names, apart by spaces."""
    found = [
        Path(sys.executable).resolve(),
        *Path.home().glob(".pyenv/versions/3.*/bin/python3.*"),
        *Path("/opt/pythons").glob("*/bin/python3.*"),
    ]
    by_release = {
        int(name[1]): p for p in found if (name := re.fullmatch(r"python3\.(\d+)", p.name))
    }
    supported = [str(by_release[minor]) for minor in sorted(by_release) if 8 <= minor <= 14]
    return supported + os.environ.get("PYTHONS", "").split() or [sys.executable]


PYTHONS = find_pythons()


def evidence(trace, **options):
    """The trace's tables, its facts as `run` and `devices`, the innermost frame of each
    kernel's or stall's stack, and every stack's line by its time."""
    tables = SimpleNamespace(**json.loads(run(PROGRAMS / "evidence", trace, **options).stdout))
    tables.devices = {}
    for fact in tables.facts:
        tables.devices.setdefault(fact["device"], {})[fact["key"]] = fact["value"]
    tables.run = tables.devices.pop(-1)
    innermost = [frame for frame in tables.stack_frames if frame["depth"] == 0]
    tables.stacks = [frame for frame in innermost if frame["kernel"] or frame["stall_ns"]]
    tables.lines = {frame["call_ns"]: frame["site"] for frame in innermost}
    tables.sites = {stack["kernel"]: stack["site"] for stack in reversed(tables.stacks)}
    return tables


def place(source, mark):
    """As `name:line`, the line of one of the test programs that has a comment with this mark."""
    lines = (SOURCES / source).read_text().splitlines()
    (number,) = [n for n, line in enumerate(lines, 1) if f"site: {mark}" in line]
    return f"{source}:{number}"
