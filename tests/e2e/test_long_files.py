"""Text of many chunks, which are parsed on several cores, reads as it does on one."""

import gzip
import json
import os

import pytest
from importing import imported, pick, refusal, saved
from profiles import event

ROWS, EVENTS = 30_000, 6000  # of some 100 and 700 bytes: five chunks or more


@pytest.fixture(params=["one core", "all cores"])
def cores(request):
    allowed = sorted(os.sched_getaffinity(0))[: 1 if request.param == "one core" else None]
    return dict(preexec_fn=lambda: os.sched_setaffinity(0, allowed))


def table(names, end="\n"):
    rows = (f'{i}000,{i + 1},"{name}",{"x" * 70}' for i, name in enumerate(names))
    return end.join(["start_ns,duration_ns,kernel,remark", *rows, ""])


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\n\n"])
def test_line_ends_in_cells_do_not_end_rows(tmp_path, cores, end):
    lines = "\n".join(f"{i},9,inner,x" for i in range(60))
    names = [lines if i % 8000 > 7000 else f"k{i % 7}" for i in range(ROWS)]
    launches = imported(saved(tmp_path, "a.csv", table(names, end)), **cores)["launches"]
    assert pick(launches, "duration", "name") == list(enumerate(names, 1))


@pytest.mark.parametrize("fault, cause", [("-5", '"-5"'), ("1\0", "zero byte"), ("1,2", "5 cells")])
def test_a_fault_far_down_has_its_row(tmp_path, cores, fault, cause):
    text = table(["k"] * ROWS, "\r\n\r\n").replace("25000000,25001,", f"25000000,{fault},")
    message = refusal(saved(tmp_path, "a.csv", text), **cores)
    assert "row 50003" in message and cause in message


def test_like_cells_under_a_new_header_are_read_anew(tmp_path):
    text = "duration_ns,grid_x,block_x\n5,1,2\n5,1,2\nduration_ns,block_x,grid_x\n5,1,2\n"
    launches = imported(saved(tmp_path, "a.csv", text))["launches"]
    assert pick(launches, "grid_x", "block_x") == [(1, 2), (1, 2), (2, 1)]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "tail, name",
    [("k", "k"), (' "a,""b" ', 'a,"b'), ('"a\n1,2,b"', "a\n1,2,b"), ("7,8,k", None), ("k\r", "k")],
)
def test_a_line_that_ends_as_an_earlier_one_reads_as_that_did(tmp_path, end, tail, name):
    rows = [f"{i}000,{i},{tail}" for i in range(1, 6)]
    path = saved(tmp_path, "a.csv", end.join(["start_ns,duration_ns,kernel", *rows, ""]))
    if name is None:
        assert "row 2 has 5 cells" in refusal(path)
    else:
        expected = [(i, name) for i in range(1, 6)]
        assert pick(imported(path)["launches"], "duration", "name") == expected


def test_a_known_end_of_a_line_counts_towards_the_limit_of_cells(tmp_path):
    text = "duration_ns,kernel,remark\n" + "5,k,x\n" * 3 + "5," * 1023 + "k,x\n"
    assert "row 5 has more cells than the limit" in refusal(saved(tmp_path, "a.csv", text))


def test_names_too_many_to_remember_are_all_read(tmp_path, cores):
    names = [f"k{i // 2 if i < ROWS // 2 else i}_{'x' * 200}" for i in range(ROWS)]
    launches = imported(saved(tmp_path, "a.csv", table(names)), **cores)["launches"]
    assert pick(launches, "duration", "name") == list(enumerate(names, 1))


def events(**args):
    for i in range(EVENTS):
        yield event("cpu_op", "aten::mm", i, padding="x" * 300, **args)
        yield {"ph": "f", "id": i, "cat": "ac2g"}
        yield event("kernel", f"k{i % 7}", i + 1, grid=[i, 1, 1], **args)


LIKE_EVENTS = {
    "none": {},
    "in a list": dict(inputs=[{"cat": "kernel", "ts": 1, "dur": 1}] * 9),
    "in a string": dict(inputs='}, {"ph": "X", "cat": "kernel"}, {' * 9),
}


@pytest.mark.parametrize("inner", LIKE_EVENTS)
@pytest.mark.parametrize("indent", [None, 1])
def test_what_looks_like_an_event_inside_one_is_none(tmp_path, cores, inner, indent):
    text = json.dumps({"traceEvents": list(events(**LIKE_EVENTS[inner]))}, indent=indent)
    launches = imported(saved(tmp_path, "a.json", text), **cores)["launches"]
    assert pick(launches, "name", "grid_x") == [(f"k{i % 7}", i) for i in range(EVENTS)]


def like_kernels():
    return [
        event("kernel", f"k{i % 2}", i + 1, correlation=i, grid=[i % 3 + 1, 1, 1], stream=i)
        for i in range(30)
    ]


@pytest.mark.parametrize("indent", [None, 1])
def test_events_that_repeat_in_part_keep_their_own_values(tmp_path, indent):
    text = json.dumps({"traceEvents": like_kernels()}, indent=indent)
    launches = imported(saved(tmp_path, "a.json", text))["launches"]
    expected = [(f"k{i % 2}", i % 3 + 1, i) for i in range(30)]
    assert pick(launches, "name", "grid_x", "stream") == expected


def test_an_event_that_breaks_after_a_known_opening_keeps_its_times(tmp_path):
    text = json.dumps({"traceEvents": like_kernels()})
    path = saved(tmp_path, "a.json", text.replace('"stream": 20', '"stream": N/A'))
    assert len(imported(path)["launches"]) == 30


def test_a_fault_after_repeated_events_has_its_place(tmp_path):
    text = json.dumps({"traceEvents": like_kernels()})
    at = text.rindex('{"ph"')
    path = saved(tmp_path, "a.json", text[:at] + "?" + text[at:])
    assert f"not valid JSON at byte {at + 1}:" in refusal(path)


def test_a_fault_far_into_a_profile_has_its_place(tmp_path, cores):
    text = json.dumps({"traceEvents": list(events())})
    at = text.index('{"ph"', len(text) - 500_000)
    path = saved(tmp_path, "a.json", text[:at] + "?" + text[at:])
    assert f"not valid JSON at byte {at + 1}:" in refusal(path, **cores)


def test_the_first_fault_is_the_one_that_is_told(tmp_path, cores):
    packed = gzip.compress(table(["k"] * ROWS).encode(), 1)
    assert "cut short" in refusal(saved(tmp_path, "a.csv.gz", packed[:-99]), **cores)
    packed = gzip.compress(table(["k"] * ROWS).replace(",20001,", ",-5,").encode(), 1)
    assert "negative" in refusal(saved(tmp_path, "a.csv.gz", packed[:-99]), **cores)
