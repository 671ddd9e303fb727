"""Exports of Nsight Systems, whose tables vary with its version."""

import gzip
import sqlite3
import struct
from contextlib import closing

import pytest
from harness import counts, report
from importing import (
    COPY,
    CUPTI,
    FAILED,
    FILL,
    GRAPH,
    IN_GRAPH,
    KERNEL,
    WHOLE_RUN,
    facts,
    imported,
    pick,
    refusal,
    saved,
)
from profiles import CALLS, GRAPH_CALL, KERNELS, MANGLED, call, export, global_id, kernel, work


def test_work_is_put_in_order_with_its_calls(tmp_path):
    attributes = dict(mangledName=MANGLED, gridX=8, gridY=2, gridZ=1, blockX=128, blockZ=3)
    attributes |= dict(registersPerThread=40, staticSharedMemory=16, dynamicSharedMemory=1024)
    tables = {
        KERNELS: [kernel(500, 600, 4, **attributes), kernel(300, 350, 3, **attributes)],
        "CUPTI_ACTIVITY_KIND_MEMCPY": [work(100, 180, 1, bytes=2**33, copyKind=2)],
        "CUPTI_ACTIVITY_KIND_MEMSET": [work(200, 210, 2, bytes=64)],
        "CUPTI_ACTIVITY_KIND_GRAPH_TRACE": [work(700, 900, 5, graphId=2)],
        CALLS: [call(50, 5, name=GRAPH_CALL), call(31, 3), call(30, 3), call(10, 1), call(20, 2)],
    }
    launches = imported(export(tmp_path, **tables))["launches"]
    assert pick(launches, "kind", "name", "call", "start", "duration", "bytes", "flags") == [
        (COPY, "DtoH", 10, 100, 80, 2**33, 0),
        (FILL, "fill", 20, 200, 10, 64, 0),
        (KERNEL, "_Z5scalePf", 30, 300, 50, 0, 0),
        (KERNEL, "_Z5scalePf", None, 500, 100, 0, 0),
        (GRAPH, "graph 2", 50, 700, 200, 0, 0),
    ]
    fields = "grid_x grid_y block_x block_z registers shared_bytes stream thread timer".split()
    assert pick(launches, *fields)[2] == (8, 2, 128, 3, 40, 1040, 7, 10, CUPTI)


def test_the_nodes_of_a_graph_share_its_call(tmp_path):
    tables = {KERNELS: [kernel(5, 6, 1), kernel(7, 8, 1)], CALLS: [call(2, 1, name=GRAPH_CALL)]}
    launches = imported(export(tmp_path, **tables))["launches"]
    assert pick(launches, "call", "flags") == [(2, IN_GRAPH)] * 2


def test_processes_keep_their_own_calls_gpus_and_streams(tmp_path):
    gpus = {1: 3, 2: 0, 3: 3}
    tables = {
        KERNELS: [kernel(100 * pid, 100 * pid + 9, 1, pid) for pid in gpus],
        CALLS: [call(pid, 1, pid) for pid in gpus],
        "TARGET_INFO_CUDA_DEVICE": [dict(pid=p, cudaId=0, gpuId=gpu) for p, gpu in gpus.items()],
    }
    launches = imported(export(tmp_path, **tables))["launches"]
    assert pick(launches, "call", "device", "stream") == [(1, 3, 7), (2, 0, 7), (3, 3, 1_000_007)]


def test_facts_and_overheads(tmp_path):
    gpu = dict(name="H100", uuid="0a1b", smCount=132, computeMajor=9, computeMinor=0)
    gpu |= dict(maxWarpsPerSm=64, threadsPerWarp=32)
    tables = {
        KERNELS: [kernel(5, 6)],
        "TARGET_INFO_GPU": [gpu | {"id": 0}, gpu | {"id": 1}],
        "TARGET_INFO_SYSTEM_ENV": [
            {"name": "NvDriverVersion", "value": "580.178.04"},
            {"name": "CudaDriverVersion", "value": "13000"},
        ],
        "TARGET_INFO_SESSION_START_TIME": [{"utcEpochNs": 1_767_225_600_123_456_789}],
        "CUPTI_ACTIVITY_KIND_OVERHEAD": [dict(start=1, end=4, overheadType=t) for t in (2, 7, 8)],
    }
    trace = imported(export(tmp_path, **tables))
    assert facts(trace, 0) == dict(
        name="H100", uuid="GPU-0a1b", sm_count="132", architecture="90", threads_per_sm="2048"
    ) | dict(blocks_per_sm="32", shared_bytes_reserved="1024")
    assert facts(trace, 1) == {}
    assert facts(trace, WHOLE_RUN) == dict(
        epoch_ns="1767225600123456789", driver="580.178.04", cuda_driver="13.0"
    )
    assert pick(trace["spans"], "kind", "duration") == [(0, 3), (1, 3)]


def test_impossible_times_are_counted_but_not_believed(tmp_path):
    rows = [kernel(0, 0), kernel(9, 3), kernel(-(2**63) + 1, 2**63 - 1), kernel(4, None)]
    launches = imported(export(tmp_path, **{KERNELS: rows}))["launches"]
    assert pick(launches, "duration", "timer") == [(None, FAILED)] * 4


@pytest.mark.parametrize("form", ["odd name", "gzip"])
def test_the_fewest_columns_are_enough(tmp_path, form):
    path = export(tmp_path, name="a?b#c%20.db", **{KERNELS: [dict(start=1, end=3, shortName=1)]})
    if form == "gzip":
        path.write_bytes(gzip.compress(path.read_bytes()))
    assert counts(report(path.name, cwd=tmp_path)) == {"scale": 1}
    assert list(tmp_path.iterdir()) == [path]


ENDLESS = "WITH RECURSIVE n(start) AS (SELECT 1 UNION ALL SELECT start + 1 FROM n)"


@pytest.mark.parametrize(
    "script, cause",
    [
        ("", "nsys profile -t cuda"),
        ("DROP TABLE StringIds", "not one from `nsys export`"),
        ("CREATE TABLE StringTable (value)", "nvprof -i"),
        (f"CREATE VIEW {KERNELS} AS {ENDLESS} SELECT start, start AS end FROM n", "no CUDA trace"),
        (f"CREATE TABLE {KERNELS} (start, end AS (length(hex(start))))", "lacks its start or end"),
        (f"CREATE VIRTUAL TABLE {KERNELS} USING fts4(start, end)", "no CUDA trace"),
        (f"CREATE TABLE {KERNELS} AS SELECT 1 start, 2 end, 77 shortName", "not in StringIds"),
        (f"CREATE TABLE {KERNELS} AS SELECT 'x' start, 2 end, 1 shortName", "text in its column"),
    ],
    ids=range(8),
)
def test_other_databases_are_refused(tmp_path, script, cause):
    assert cause in refusal(export(tmp_path, script))


def test_a_file_cut_short_is_refused(tmp_path):
    path = export(tmp_path, **{KERNELS: [kernel(i, i + 1) for i in range(5000)]})
    path.write_bytes(path.read_bytes()[:50_000])
    assert "malformed" in refusal(path)


def test_a_table_whose_pages_repeat_is_refused(tmp_path):
    """Its root page is made to list one full leaf 500 times."""
    path = export(tmp_path, **{KERNELS: [kernel(i, i + 1) for i in range(500)]})
    with closing(sqlite3.connect(path)) as connection:
        [(size,)] = connection.execute("PRAGMA page_size")
        [(root,)] = connection.execute(
            "SELECT rootpage FROM sqlite_master WHERE name = ?", [KERNELS]
        )
    leaf, cell_at = root + 1, size - 8
    page = struct.pack(">BHHHBI", 5, 0, 500, cell_at, 0, leaf) + struct.pack(">H", cell_at) * 500
    with open(path, "r+b") as file:
        file.seek((root - 1) * size)
        file.write(page.ljust(cell_at, b"\0") + struct.pack(">IB", leaf, 1))
    assert "never ends" in refusal(path)


def test_a_report_gets_the_command_that_exports_it(tmp_path):
    path = saved(tmp_path, "run.nsys-rep", b"NVIDIA Tegra Profiler Report 2025@3@2\0\1\2")
    assert f"nsys export --type sqlite {path}" in refusal(path)


def test_launch_calls_without_any_kernel_are_no_empty_run(tmp_path):
    path = export(tmp_path, **{CALLS: [call(i, i) for i in range(30)]})
    assert "30 launch calls, but no kernel's times" in refusal(path)


def test_managed_memory_moves_beside_the_kernels(tmp_path):
    tables = {
        KERNELS: [kernel(10, 90)],
        "CUPTI_ACTIVITY_KIND_MEMCPY": [work(30, 40, None, bytes=4096, copyKind=11)],
        "CUDA_UM_GPU_PAGE_FAULT_EVENTS": [
            dict(start=20, end=50, deviceId=0, globalPid=global_id(9))
        ],
    }
    assert pick(imported(export(tmp_path, **tables))["launches"], "name", "stream")[1:] == [
        ("page faults", 999_999),
        ("HtoD migration", 999_998),
    ]
