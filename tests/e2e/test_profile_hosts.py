"""What nsys exports and PyTorch profiles say of the host."""

import random

import pytest
import trace_format
from harness import report
from host_stories import ALLOCATION, COMPILE, COPY, GC, GIL, INPUT, SLEEPING, SYNC
from importing import imported, notes, pick, stack_of
from profiles import CALLS, KERNELS, event, export, global_id, kernel, profile, work

PAGEABLE, PINNED = 4, 8
LOADER = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"
COMPILING = "_compile.compile_inner (dynamo_timed)"


def launch(time, thread=7, name="k"):
    return [
        event("cuda_runtime", "cudaLaunchKernel", time, 4, thread, correlation=time),
        event("kernel", name, time + 5, correlation=time),
    ]


def call(name, time, duration, **more):
    return event("cuda_runtime", name, time, duration, **more)


def python(name, time, duration):
    return event("python_function", name, time, duration)


def activities(folder, events):
    """Of a thread that launches, with times in microseconds."""
    rows = imported(profile(folder, launch(1) + events))["activities"]
    return [(r["kind"], r["name"], r["time"] / 1e3, r["busy_ns"] / 1e3, r["count"]) for r in rows]


def test_calls_are_known_by_their_function(tmp_path):
    kinds = {
        "cudaStreamSynchronize": SYNC,
        "hipDeviceSynchronize": SYNC,
        "cuMemcpyDtoH_v2_ptds": COPY,
        "cudaMallocAsync_ptsz": ALLOCATION,
        "cuMemFree_v2": ALLOCATION,
        "cuModuleLoadData": COMPILE,
        "cudaGraphInstantiateWithFlags": COMPILE,
    }
    others = ["cudaStreamWaitEvent", "cudaEventQuery", "cudaMemcpyAsync", "cudaFreeze", "cuda", ""]
    events = [call(name, 100 * i, 5) for i, name in enumerate([*kinds, *others], 1)]
    assert [row[:2] for row in activities(tmp_path, events)] == [
        (kind, name.split("_")[0]) for name, kind in kinds.items()
    ]


def test_time_goes_to_the_event_that_says_most(tmp_path):
    events = [
        event("user_annotation", COMPILING, 100, 100),
        event("user_annotation", "inductor_codegen (dynamo_timed)", 110, 50),
        call("cudaMalloc", 120, 10),
        call("cudaMalloc", 300, 20),
        event("cuda_driver", "cuMemAlloc_v2", 301, 18),
        event("user_annotation", LOADER, 400, 600),
        python("Python GC", 450, 30),
        python("<built-in function sleep>", 500, 400),
        call("cudaFree", 1100, 0),
    ]
    assert activities(tmp_path, events) == [
        (COMPILE, "", 100, 100, 1),
        (ALLOCATION, "cudaMalloc", 300, 20, 1),
        (INPUT, "", 400, 50, 0),
        (GC, "", 450, 30, 0),
        (INPUT, "", 480, 520, 0),
        (ALLOCATION, "cudaFree", 1100, 0, 1),
    ]


def test_each_busy_moment_counts_once_however_events_overlap(tmp_path):
    chance = random.Random(1)
    names = [("user_annotation", n) for n in (LOADER, COMPILING, "Python GC")]
    names += [("cuda_runtime", n) for n in ("cudaFree", "cudaDeviceSynchronize")]
    spans = [(chance.randrange(10, 5000), chance.randrange(40)) for _ in range(400)]
    rows = activities(tmp_path, [event(*chance.choice(names), *span) for span in spans])
    counted = [us for _, _, time, busy, _ in rows for us in range(int(time), int(time + busy))]
    assert counted == sorted({us for time, length in spans for us in range(time, time + length)})


def test_a_sleep_counts_only_while_nothing_is_launched(tmp_path):
    events = [
        python("<built-in method acquire of _thread.lock object at 0x7f>", 1000, 500),
        *launch(1200, thread=8),
        python("<built-in function sleep>", 2000, 500),
        call("cudaHostAlloc", 3000, 500, thread=9),  # a thread that never launches
    ]
    assert activities(tmp_path, events) == [(SLEEPING, "sleep", 2000, 500, 0)]


def test_an_asynchronous_copy_holds_its_caller_if_its_memory_is_pageable(tmp_path):
    events = launch(1)
    for time, memories in (10, "Pageable -> Device"), (20, "Device -> Pinned"), (30, "Device"):
        events.append(call("cudaMemcpyAsync", time, 3, correlation=time))
        events.append(event("gpu_memcpy", f"Memcpy HtoD ({memories})", time, correlation=time))
    trace = imported(profile(tmp_path, events))
    assert pick(trace["launches"], "flags") == [0, PAGEABLE, PINNED, 0]
    assert pick(trace["activities"], "kind", "name", "time") == [(COPY, "cudaMemcpyAsync", 10_000)]


def test_python_calls_give_the_stack(tmp_path):
    events = [
        python("threading.py(975): _bootstrap", 0, 1000),
        python("run (1).py(12): step", 10, 500),
        python("nn.Module: Linear_0", 15, 100),
        python("torch/nn/modules/linear.py(130): forward", 20, 50),
        *launch(30),
        python("earlier.py(3): helper", 150, 50),
        python("<built-in method item of Tensor object at 0x7f>", 200, 20),
        call("cudaStreamSynchronize", 200, 10),
    ]
    path = profile(tmp_path, events)
    trace = imported(path)
    [wait] = trace["activities"]
    assert stack_of(trace, wait) == [("run (1).py", 12), ("/lib/python3/threading.py", 975)]
    at_launch = [frame["module"] for frame in trace["stack_frames"] if frame["kernel"] == "k"]
    assert at_launch[:2] == ["/site-packages/torch/nn/modules/linear.py", "run (1).py"]
    assert "look in the whole function" in notes(trace)[0]


def test_the_profilers_steps_are_the_iterations(tmp_path):
    """Each launches a different number of kernels, most from another thread."""
    chance, events = random.Random(2), []
    for step in range(30):
        events.append(event("user_annotation", f"ProfilerStep#{step}", 1000 * step, 1000))
        for i in range(chance.randrange(2, 40)):
            events += launch(1000 * step + 20 * i, thread=8 if i else 7)
    path = profile(tmp_path, events)
    launches = imported(path)["launches"]
    assert pick(launches, "range") == [f"ProfilerStep#{x['call'] // 10**6}" for x in launches]
    assert report(path)["iterations"]["count"] in (29, 30)


def test_activities_travel_with_their_launches_and_stacks(tmp_path):
    events = [python("a.py(1): main", 0, 10**7)]
    for time in range(10, 700_000, 10):
        events += [*launch(time), call("cudaDeviceSynchronize", time + 5, 4)]
    imported(profile(tmp_path, events))
    frames = trace_format.read_frames(tmp_path / "imported.kwatch")
    assert len(frames) > 1
    for frame in frames:
        assert abs(len(frame["activities"]) - len(frame["launches"])) <= 1
        assert stack_of(frame, frame["activities"][-1]) == [("a.py", 1)]


def training(fault, with_stack=True):
    """From halfway, each step begins with the fault's event, in the function at line 63."""
    events, now = [], 0
    for step in range(60):
        began = now
        if step >= 30:
            events += [python("train.py(63): load", now, 20_002), event(*fault, now + 1, 20_000)]
            now += 20_010
        for i in range(3):
            events += launch(now + 10 * i, name=f"k{i}")
            events[-1] |= dict(ts=now + 5 + 3000 * i, dur=3000)
        events.append(call("cudaStreamSynchronize", now + 50, 8960))
        now += 9020 + step % 3
        events.append(event("user_annotation", f"ProfilerStep#{step}", began, now - began))
    return [e for e in events if with_stack or e["cat"] != "python_function"]


@pytest.mark.parametrize(
    "fault, with_stack, detail, advice",
    [
        (("user_annotation", LOADER), True, "input", "worker"),
        (("user_annotation", LOADER), False, "input", "num_workers"),
        (("user_annotation", COMPILING), False, "compile", "dynamic=True"),
        (("cpu_op", COMPILING), False, "compile", "dynamic=True"),
        (("python_function", "Python GC"), True, "gc", "gc.freeze"),
        (("cuda_runtime", "cudaMalloc"), True, "allocation", "pool"),
    ],
)
def test_a_report_names_what_the_host_did(tmp_path, fault, with_stack, detail, advice):
    finding = report(profile(tmp_path, training(fault, with_stack)))["findings"][0]
    assert (finding["cause"], finding["detail"]) == ("host", detail)
    assert finding["call_site"] == ("train.py:63" if with_stack else None)
    assert advice in finding["advice"] and finding["explained"] > 0.9


TEXTS = ["scale", "cudaLaunchKernel_v7000", "cudaMemcpyAsync_v3020", "cudaMalloc_v3020", "read"]
TEXTS += ["pthread_cond_timedwait", "mmap", "Waiting for GIL", "take_gil", "/usr/lib/libc.so.6"]
TEXTS += ["load(char const*)", "/home/a/solver", "0x55aa"]
IDS = {text: i for i, text in enumerate(TEXTS, 1)}


def nsys_call(name, start, end, correlation=0, chain=0, pid=9):
    where = dict(globalTid=global_id(pid, pid + 1), correlationId=correlation, callchainId=chain)
    return dict(start=start, end=end, nameId=IDS[name]) | where


def backtrace(chain, *frames):
    return [
        dict(id=chain, symbol=IDS[symbol], module=IDS[module], unresolved=symbol.startswith("0x"))
        for symbol, module in frames
    ]


def nsys_export(folder, **tables):
    return export(folder, StringIds=[dict(id=i, value=t) for t, i in IDS.items()], **tables)


def nsys_kernel(*arguments, **more):
    return kernel(*arguments, **more) | dict(demangledName=IDS["scale"])


def test_nsys_gives_calls_waits_and_backtraces(tmp_path):
    ms, thread = 10**6, global_id(9, 10)
    in_app = [("0x55aa", "/home/a/solver"), ("load(char const*)", "/home/a/solver")]
    tables = {
        KERNELS: [nsys_kernel(5, 6, 1), nsys_kernel(5 * ms, 6 * ms, 1, pid=20)],
        "CUPTI_ACTIVITY_KIND_MEMCPY": [work(30, 40, 2, copyKind=1, srcKind=0, dstKind=2)],
        CALLS: [
            nsys_call("cudaLaunchKernel_v7000", 1, 3, 1, chain=1),
            nsys_call("cudaMemcpyAsync_v3020", 20, 50, 2),
            nsys_call("cudaMalloc_v3020", 1 * ms, 3 * ms, 3, chain=1),
            nsys_call("cudaLaunchKernel_v7000", 4 * ms + 9, 4 * ms + 99, 1, pid=20),
        ],
        "CUDA_CALLCHAINS": backtrace(1, *in_app),
        "OSRT_API": [
            nsys_call("read", 2 * ms, 3 * ms),
            nsys_call("read", 4 * ms, 5 * ms, chain=1),
            nsys_call("mmap", 6 * ms, 7 * ms),
            nsys_call("pthread_cond_timedwait", 8 * ms, 9 * ms, chain=2),
            nsys_call("pthread_cond_timedwait", 10 * ms, 11 * ms),
        ],
        "OSRT_CALLCHAINS": backtrace(1, ("read", "/usr/lib/libc.so.6"), *in_app)
        + backtrace(2, ("take_gil", "/home/a/solver")),
        "NVTX_EVENTS": [
            dict(start=10 * ms, end=12 * ms, globalTid=thread, textId=IDS["Waiting for GIL"])
            | dict(text=None),
            dict(start=13 * ms, end=14 * ms, globalTid=thread, textId=None, text="Python GC"),
            dict(start=15 * ms, end=None, globalTid=thread, textId=None, text="Python GC"),
            dict(start=0, end=9, globalTid=thread, textId=None, text="ProfilerStep#3, op_id = 1"),
        ],
    }
    path = nsys_export(tmp_path, **tables)
    trace = imported(path)
    assert pick(trace["activities"], "kind", "name", "time", "busy_ns") == [
        (COPY, "cudaMemcpyAsync", 20, 30),
        (ALLOCATION, "cudaMalloc", 1 * ms, 2 * ms),
        (SLEEPING, "read", 4 * ms, ms),
        (GIL, "", 8 * ms, ms),
        (GIL, "", 10 * ms, 2 * ms),
        (GC, "", 13 * ms, ms),
    ]
    depths = [len(stack_of(trace, row)) for row in trace["activities"]]
    assert depths == [0, 1, 2, 0, 0, 0]
    assert pick(trace["launches"], "flags", "range") == [
        (0, "ProfilerStep#3"),
        (PAGEABLE, ""),
        (0, ""),
    ]
    at_launch = [frame["build_id"] for frame in trace["stack_frames"] if frame["kernel"]]
    assert at_launch == ["function load(char const*)"]


def test_a_backtrace_of_nsys_names_the_function_to_blame(tmp_path):
    ms, kernels, calls, now = 10**6, [], [], 0
    for step in range(1, 81):
        if step > 40:
            calls.append(nsys_call("cudaMalloc_v3020", now, now + 5 * ms, chain=1))
            now += 5 * ms
        calls.append(nsys_call("cudaLaunchKernel_v7000", now, now + 4000, step))
        kernels.append(nsys_kernel(now + 5000, now + 3 * ms, step))
        now += 3 * ms + step % 3 * 1000
    chains = backtrace(1, ("read", "/usr/lib/libc.so.6"), ("load(char const*)", "/home/a/solver"))
    path = nsys_export(tmp_path, **{KERNELS: kernels, CALLS: calls, "CUDA_CALLCHAINS": chains})
    finding = report(path)["findings"][0]
    assert (finding["detail"], finding["call_site"]) == ("allocation", "load (solver)")
