"""CSV that other programs read safely, and that converts back without loss."""

import csv
import json
import random

import pytest
import trace_format
from harness import kwatch
from importing import imported, pick, refusal, saved

COLUMNS = (
    "launch_ns,start_ns,duration_ns,kernel,grid_x,grid_y,grid_z,block_x,block_y,block_z,stream,"
    "registers,shared_bytes"
)
FORMULAS = ["=1+1", "+A1", "-2", "@SUM(A1)", " =1", "\t=1", "\r=1", '=HYPERLINK("x","y")']
AWKWARD = ["", " a ", "'", "'a", "'=a", "'a\\x41", "a\\x41", 'f("a", b);', "a\nb", "\udcff", "µ"]
TAKEN_FOR_SOMETHING_ELSE = ["# a", "total", "duration_ns", "ms", "NaN", "[CUDA memset]", "k [3]"]
NAMES = FORMULAS + AWKWARD + TAKEN_FOR_SOMETHING_ELSE


def to_csv(path):
    output = path.with_name("converted.csv")
    kwatch("convert", path, "-o", output)
    return output


def rows_of(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, strict=True))


def random_launch(chance, number):
    timer = chance.randrange(8)
    small = "grid_x grid_y grid_z block_x block_y block_z shared_bytes blocks_per_sm registers"
    small += " local_bytes toolkit architecture code_flags ptx_target stream thread"
    return {field: chance.choice([0, 1, 2**32 - 1]) for field in small.split()} | {
        "call": chance.choice([None, 2**61 + 1000 * number]),
        "start": None if timer > 3 else -(2**61) + 1001 * number,
        "duration": None if timer > 3 else chance.choice([0, 577, 2**53]),
        "name": NAMES[number % len(NAMES)],
        "range": chance.choice(NAMES),
        "kind": chance.randrange(4),
        "bytes": chance.choice([0, 2**40]),
        "code_hash": chance.getrandbits(64),
        "options_hash": chance.choice([0, 0x1234567890123E45]),
        "device": chance.randrange(3),
        "timer": timer,
        "flags": chance.randrange(32),
    }


def samples(count):
    return [{"time": i, "device": 1, "sm_mhz": 1980, "temp_c": None} for i in range(count)]


def test_a_trace_comes_back_whole(tmp_path):
    chance = random.Random(1)
    launches = [random_launch(chance, number) for number in range(200)]
    others = {
        "gpu_samples": samples(1000),
        "host_samples": [{"time": 5, "thread": 7, "cpu_ns": 2**60, "throttled_ns": None}],
        "spans": [{"time": -3, "duration": 4, "kind": 1, "text": name} for name in NAMES],
        "stack_frames": [{"call": 9, "kernel": "=k", "module": "/a b", "offset": -1}],
        "activities": [{"time": 5, "busy_ns": 2, "kind": 8, "name": "=a", "stack_ns": None}],
        "arguments": [{"time": 5, "kind": 1, "kernel": "k", "numbers": -1, "addresses": -(2**63)}],
        "failures": [{"time": 5, "count": 2, "kernel": "k", "error": "-54", "stack_ns": 9}],
        "node_samples": [{"time": 5, "duration": 7, "graph": "graph 1", "place": 2, "kernel": "k"}],
        "losses": [{"from": None, "until": 8, "reason": 2, "launches": 41}],
        "facts": [{"device": -1, "key": "host", "value": name} for name in NAMES],
    }
    trace = trace_format.write(
        tmp_path / "run.kwatch",
        {"launches": launches[:150]} | others,
        {"launches": launches[150:]},
        {"facts": [{"device": 0, "key": "last", "value": "1"}]},
    )
    table = to_csv(trace)
    assert imported(table) == trace_format.read(trace)

    rows = rows_of(table)
    assert len(rows) == len(launches)
    assert max(len(row["trace_records"]) for row in rows) < 32767
    records = [record for row in rows for record in json.loads(row["trace_records"])]
    assert sum(record["table"] == "gpu_samples" for record in records) == 1000


@pytest.mark.parametrize("launch_count", [0, 1])
def test_records_that_outnumber_the_launches_get_rows_of_their_own(tmp_path, launch_count):
    frame = {"launches": [{"name": "k", "duration": 5}] * launch_count, "gpu_samples": samples(999)}
    trace = trace_format.write(tmp_path / "run.kwatch", frame)
    assert imported(to_csv(trace)) == trace_format.read(trace)


def test_a_hole_keeps_its_place_among_the_launches(tmp_path):
    launches, hole = [{"name": "k", "duration": 5}] * 3, [{"reason": 4, "launches": 9}]
    trace = trace_format.write(
        tmp_path / "run.kwatch",
        {"launches": launches},
        {"losses": hole},
        {"launches": launches[:2]},
    )
    kwatch("convert", to_csv(trace), "-o", tmp_path / "back.kwatch")
    pieces = trace_format.split((tmp_path / "back.kwatch").read_bytes())[1:]
    frames = [trace_format.read_frame(piece) for piece in pieces]
    assert [(len(f["losses"]), len(f["launches"])) for f in frames] == [(0, 3), (1, 2)]


def test_a_csv_comes_back_byte_for_byte(tmp_path):
    text = f"{COLUMNS}\n" + "".join(
        f'{i * 900},{i * 900 + 2000 * (i % 2)},{i},"f(a, {i % 3})",8,1,1,32,1,1,{i % 2},16,0\n'
        for i in range(70_000)
    )
    kwatch("convert", saved(tmp_path, "run.csv", text), "-o", tmp_path / "run.kwatch")
    assert to_csv(tmp_path / "run.kwatch").read_text() == text


def test_an_empty_trace_comes_back_empty(tmp_path):
    table = to_csv(trace_format.write(tmp_path / "run.kwatch"))
    assert table.read_text() == f"{COLUMNS}\n"
    assert imported(table)["launches"] == []


def test_no_name_is_a_formula_or_breaks_a_row(tmp_path):
    launches = [{"name": name, "range": name, "duration": 1} for name in NAMES]
    table = to_csv(trace_format.write(tmp_path / "run.kwatch", {"launches": launches}))
    rows = rows_of(table)
    assert table.read_text().count("\n") == len(rows) + 1 == len(NAMES) + 1
    assert not [
        cell for row in rows for cell in row.values() if cell.strip().startswith((*"=+-@",))
    ]
    assert pick(rows, "kernel")[:2] == ["'=1+1", "'+A1"]


@pytest.mark.parametrize(
    "records",
    [
        '[{"table":"launches"}]',
        '[{"table":"facts","device":0,"key":5}]',
        '[{"table":"gpu_samples","device":99999}]',
        '[{"table":"spans","kind":"x"}]',
        '[{"time_ns":1}]',
        '[{"table":"facts"',
        "[" * 1000,
    ],
    ids=range(7),
)
def test_damaged_records_are_refused(tmp_path, records):
    cell = records.replace('"', '""')
    path = saved(tmp_path, "run.csv", f'duration_ns,trace_records\n1,"{cell}"\n')
    assert "is not as kwatch wrote it" in refusal(path)
