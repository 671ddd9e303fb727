"""Rewrites kwatch's CSV as other profilers' files, to give the importers inputs of any size."""

import csv
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

PID = 4242
CALL_NS = 4000
NSYS_THREAD = PID << 24 | PID


class Launch(NamedTuple):
    number: int
    call_ns: int
    start_ns: int
    duration_ns: int
    kernel: str
    blocks: int


def launches(source: Path) -> Iterator[Launch]:
    with source.open(newline="") as file:
        for number, row in enumerate(csv.DictReader(file), 1):
            if row["kernel"].startswith("_Z"):
                times = (int(row[key]) for key in ("launch_ns", "start_ns", "duration_ns"))
                call_ns, start_ns, duration_ns = times
                blocks = int(row["grid_x"])
                yield Launch(number, call_ns, start_ns, duration_ns, row["kernel"], blocks)


def write_pytorch(source: Path, path: Path) -> None:
    def span(category: str, name: str, at_ns: int, ns: int, args: dict[str, object]) -> str:
        place = {"pid": 0, "tid": 7} if category == "kernel" else {"pid": PID, "tid": PID}
        times = {"ts": at_ns / 1000, "dur": ns / 1000}
        return json.dumps(
            {"ph": "X", "cat": category, "name": name, **place, **times, "args": args}
        )

    with path.open("w") as file:
        file.write('{"schemaVersion": 1, "traceEvents": [\n')
        for each in launches(source):
            link: dict[str, object] = {"External id": each.number, "correlation": each.number}
            shape = {"grid": [each.blocks, 1, 1], "block": [128, 1, 1], "registers per thread": 32}
            where = {"device": 0, "context": 1, "stream": 7, "shared memory": 0}
            spans = (
                span("cpu_op", "aten::add", each.call_ns, CALL_NS, {"External id": each.number}),
                span("cuda_runtime", "cudaLaunchKernel", each.call_ns, CALL_NS, link),
                span("kernel", each.kernel, each.start_ns, each.duration_ns, link | shape | where),
            )
            file.write(",\n".join(spans) + ",\n")
        file.write('{"ph": "i", "name": "Record Window End", "ts": 0}]}\n')


def write_nvprof(source: Path, path: Path) -> None:
    with path.open("w") as file:
        file.write(
            f"=={PID}== Profiling result:\n"
            '"Start","Duration","Grid X","Grid Y","Grid Z","Block X","Block Y","Block Z",'
            '"Registers Per Thread","Static SMem","Dynamic SMem",'
            '"Device","Context","Stream","Name"\n'
            "ms,us,,,,,,,,B,B,,,,\n"
        )
        for each in launches(source):
            file.write(
                f"{each.start_ns / 1e6:.6f},{each.duration_ns / 1e3:.6f},{each.blocks},1,1,128,1,1,"
                f'32,0,0,"synthetic GPU (0)","1","7","{each.kernel} [{each.number}]"\n'
            )


NSYS_TABLES = """
    CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
    CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId, nameId);
    CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (
        start, end, correlationId, demangledName, shortName, gridX, globalPid,
        gridY DEFAULT 1, gridZ DEFAULT 1, blockX DEFAULT 128, blockY DEFAULT 1, blockZ DEFAULT 1,
        deviceId DEFAULT 0, contextId DEFAULT 1, streamId DEFAULT 7, registersPerThread DEFAULT 32,
        staticSharedMemory DEFAULT 0, dynamicSharedMemory DEFAULT 0, localMemoryPerThread DEFAULT 0
    );
"""


def write_nsys(source: Path, path: Path) -> None:
    names = {"cudaLaunchKernel_v7000": 0}
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(NSYS_TABLES)
        for each in launches(source):
            name = names.setdefault(each.kernel, len(names))
            database.execute(
                "INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (?, ?, ?, ?, 0)",
                (each.call_ns, each.call_ns + CALL_NS, NSYS_THREAD, each.number),
            )
            end_ns = each.start_ns + each.duration_ns
            database.execute(
                "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL (start, end, correlationId, demangledName,"
                " shortName, gridX, globalPid) VALUES (?, ?, ?, ?, ?, ?, ?)",
                (each.start_ns, end_ns, each.number, name, name, each.blocks, PID << 24),
            )
        database.executemany("INSERT INTO StringIds (value, id) VALUES (?, ?)", names.items())
