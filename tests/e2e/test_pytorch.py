"""The PyTorch profiler's JSON, old and new."""

import gzip
import json
import resource

import pytest
from harness import report
from importing import (
    COPY,
    CUPTI,
    FAILED,
    FILL,
    IMPORTED,
    IN_GRAPH,
    KERNEL,
    WHOLE_RUN,
    facts,
    imported,
    notes,
    pick,
    refusal,
    saved,
)
from profiles import event, profile

GEOMETRY = {"grid": [8, 2, 1], "block": [128, 1, 3], "shared memory": 1024}
EVENTS = [
    event("kernel", "gemm", 30.5, 2.25, correlation=3, device=1, stream=13, **GEOMETRY),
    event("cpu_op", "aten::mm", 1, name_of={"name": "x", "ts": [[1], {"cat": "kernel"}]}),
    event("cuda_driver", "cuLaunchKernel", 3, thread=55, correlation=3),
    event("cuda_runtime", "cudaMemcpyAsync", 1, thread=55, correlation=1),
    event("gpu_memcpy", "Memcpy HtoD (Pinned -> Device)", 10, correlation=1, device=1, bytes=96),
    event("gpu_memset", "Memset (Device)", 20, correlation=2, device=1, bytes=8),
    event("gpu_user_annotation", "step", 10, 30, device=1),
    event("overhead", "Lazy Function Loading", 2),
    event("kernel", "flow", 30) | {"ph": "f"},
]
EVENTS[0]["args"]["registers per thread"] = 40


@pytest.mark.parametrize("form", ["plain", "keys sorted", "gzip", "byte order mark", "bare list"])
def test_work_is_put_in_order_with_its_calls(tmp_path, form):
    whole = EVENTS if form == "bare list" else {"traceEvents": EVENTS}
    data = json.dumps(whole, sort_keys=form == "keys sorted").encode()
    data = {"gzip": gzip.compress(data), "byte order mark": b"\xef\xbb\xbf" + data}.get(form, data)
    trace = imported(saved(tmp_path, "profile", data))

    assert pick(trace["launches"], "kind", "name", "call", "start", "duration", "bytes") == [
        (COPY, "HtoD", 1000, 10_000, 1000, 96),
        (FILL, "fill", None, 20_000, 1000, 8),
        (KERNEL, "gemm", 3000, 30_500, 2250, 0),
    ]
    fields = "grid_x grid_y block_x block_z shared_bytes registers device stream thread timer"
    assert pick(trace["launches"], *fields.split())[2] == (8, 2, 128, 3, 1024, 40, 1, 13, 55, CUPTI)
    assert pick(trace["spans"], "kind", "time") == [(1, 2000)]


def test_unix_microseconds_are_exact(tmp_path):
    path = profile(tmp_path, [event("kernel", "k", "TIME")])
    path.write_text(path.read_text().replace('"TIME"', "1767225600123456.789"))
    assert pick(imported(path)["launches"], "start") == [1_767_225_600_123_456_789]


def test_a_slow_launch_call_is_kept_as_evidence(tmp_path):
    calls = [("cudaLaunchKernel", 1, 9), ("cudaLaunchKernel", 20, 900), ("cudaMemcpy", 1000, 900)]
    events = [event("cuda_runtime", *call, correlation=i) for i, call in enumerate(calls)]
    events.append(event("kernel", "k", 12, correlation=0))
    spans = imported(profile(tmp_path, events))["spans"]
    assert pick(spans, "kind", "time", "duration") == [(2, 20_000, 900_000)]


def test_old_spellings(tmp_path):
    events = [
        event("Kernel", "k", 5, thread="stream 13", correlation=1),
        event("Runtime", "cudaLaunchKernel", 2, thread="99", correlation=1),
    ]
    launches = imported(profile(tmp_path, events))["launches"]
    assert pick(launches, "call", "stream", "thread") == [(2000, 13, 99)]


def test_amd_gives_the_geometry_with_the_call(tmp_path):
    events = [
        event("cuda_runtime", "hipLaunchKernel", 2, correlation=1, stream="0x0", **GEOMETRY),
        event("kernel", "k", 5, correlation=1),
    ]
    launches = imported(profile(tmp_path, events))["launches"]
    assert pick(launches, "grid_x", "block_x", "timer") == [(8, 128, IMPORTED)]


def test_the_nodes_of_a_graph_share_its_call(tmp_path):
    events = [event("kernel", "k", time, correlation=1) for time in (5, 7)]
    events.append(event("cuda_runtime", "cudaGraphLaunch", 2, correlation=1))
    launches = imported(profile(tmp_path, events))["launches"]
    assert pick(launches, "call", "flags") == [(2000, IN_GRAPH)] * 2


def test_impossible_times_are_counted_but_not_believed(tmp_path):
    times = [(0, 0), (5, -1), (0, 1.7e15), (1e300, 1), (5, None)]
    launches = imported(profile(tmp_path, [event("kernel", "k", *t) for t in times]))["launches"]
    assert pick(launches, "duration", "timer") == [(None, FAILED)] * len(times)


def test_facts_may_follow_the_events(tmp_path):
    gpu = {"name": "A100", "computeMajor": 8, "computeMinor": 6, "warpSize": 32, "numSms": 108}
    path = profile(
        tmp_path,
        [event("kernel", "k", 5, device=1)],
        deviceProperties=[gpu | {"id": 0}, gpu | {"id": 1}],
        distributedInfo={"rank": 3, "world_size": 8, "pg_config": [{"rank": 0}]},
        cuda_runtime_version=12040,
        baseTimeNanoseconds=1_735_632_360_000_000_001,
    )
    trace = imported(path)
    assert facts(trace, 0) == {}
    assert facts(trace, 1) == dict(name="A100", sm_count="108", architecture="86") | dict(
        blocks_per_sm="16", shared_bytes_reserved="1024"
    )
    assert facts(trace, WHOLE_RUN) == dict(
        epoch_ns="1735632360000000001", rank="3", ranks="8", cuda_runtime="12.4"
    )


def test_a_profile_of_the_cpu_has_no_launches(tmp_path):
    assert report(profile(tmp_path, [event("cpu_op", "aten::mm", 1)]))["launches"] == 0


def test_a_profile_need_not_fit_in_memory(tmp_path):
    megabyte = (json.dumps(event("cpu_op", "x" * 10_000, 1)) + ",").encode() * 100
    last = json.dumps(event("kernel", "k", 5)).encode()
    members = [gzip.compress(b'{"traceEvents": ['), *[gzip.compress(megabyte)] * 100]
    path = saved(tmp_path, "profile.json.gz", b"".join(members) + gzip.compress(last + b"]}"))

    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (64 << 20, 64 << 20))

    assert pick(imported(path, preexec_fn=limit_memory)["launches"], "name") == ["k"]


REFUSED = {
    "cut short": ('{"traceEvents": [{"cat": "kernel"', "cut short"),
    "not JSON": ('{"traceEvents": [{"dur": inf}]}', "not valid JSON at byte"),
    "other JSON": ('{"schemaVersion": 2, "layers": []}', "no traceEvents"),
    "other events": ('{"traceEvents": [{"ph": "X", "cat": "v8"}]}', "not from the PyTorch"),
    "nesting": ('{"traceEvents": ' + "[" * 100_000, "limit of 64"),
    "name": (json.dumps([event("kernel", "k" * (2**20 + 1), 1)]), "limit of 1 MiB"),
    "string": ('{"traceEvents": ["' + "x" * (18 << 20), "limit of 16 MiB"),
    "device": (json.dumps([event("kernel", "k", 1, device=5000)]), "limit of 1023"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_refusal_names_the_cause(tmp_path, case):
    text, cause = REFUSED[case]
    assert cause in refusal(saved(tmp_path, "profile.json", text))


@pytest.mark.parametrize("name", ['<eval {"device": "cpu"}>', r"C:\work\train.py", "a\tb", '5" '])
@pytest.mark.parametrize("indent", [None, 2])
def test_an_invalid_event_that_is_not_used_does_no_harm(tmp_path, name, indent):
    pair = [event("python_function", "NAME", 1), event("kernel", "k", 5)]
    text = json.dumps({"traceEvents": pair * 6000, "host_name": "h"}, indent=indent)
    trace = imported(saved(tmp_path, "profile.json", text.replace("NAME", name)))
    assert (len(trace["launches"]), facts(trace, WHOLE_RUN)) == (6000, {"host": "h"})


def test_an_invalid_event_of_the_gpu_counts_if_its_times_were_read(tmp_path):
    events = [event("kernel", "NAME", 5, occupancy="FIGURE"), event("kernel", "k", 9)]
    path = profile(tmp_path, events)
    text = path.read_text()

    path.write_text(text.replace('"FIGURE"', "inf"))
    trace = imported(path)
    assert pick(trace["launches"], "start") == [5000, 9000]
    assert "not valid JSON" in notes(trace)[0]

    path.write_text(text.replace("NAME", 'f<"a">'))
    assert "escape any quote" in refusal(path)


@pytest.mark.parametrize("name", ["host_{}.17.pt.trace.json", "rank{}.json"])
def test_a_folder_of_profiles_is_one_job(tmp_path, name):
    for rank in range(3):
        path = profile(tmp_path, [event("kernel", "k", 5)], distributedInfo={"rank": rank})
        path.rename(tmp_path / name.format(rank))
    saved(tmp_path, "config.json", '{"layers": 2}')
    result = report(tmp_path)
    assert (result["processes"], result["launches"]) == (3, 3)
    assert not any("incomplete" in note for note in result["notes"])
