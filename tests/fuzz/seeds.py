"""Small valid inputs of each format, from which fuzzing starts."""

import gzip
import json
import sqlite3
from contextlib import closing

import trace_format
import zstd_frames

COUNT = 40


def sample_frame():
    """Something in every table."""
    launches = [
        dict(call=i * 9000, start=i * 9000 + 5000, duration=(1000 if i < 20 else 3000) + i % 3)
        | dict(name="_Z4gemmPf", grid_x=8, block_x=64, stream=7, thread=11, timer=1, range="step")
        for i in range(COUNT)
    ]
    launches.append(dict(call=400000, name="stuck", timer=6))
    launches.append(dict(start=100, duration=50, name="HtoD", kind=2, bytes=4096, timer=1))
    return dict(
        launches=launches,
        gpu_samples=[dict(time=i * 90000, sm_mhz=1900 - 200 * i, processes=1) for i in range(4)],
        host_samples=[dict(time=i * 90000, thread=11, cpu_ns=i * 80000) for i in range(4)],
        spans=[dict(time=kind * 9000, duration=99, kind=kind, text="why") for kind in range(6)],
        stack_frames=[
            dict(kernel="_Z4gemmPf", module="a.py", build_id="python", offset=3),
            dict(call=7, thread=11, module="/torch/utils/data/a.py", build_id="python", offset=4),
            dict(call=7, thread=11, depth=1, module="app", build_id="function main", offset=4),
        ],
        activities=[
            dict(time=i * 9000, duration=900, busy_ns=800, count=2, kind=i % 9, thread=11)
            | dict(name="cuMemAlloc", stack_ns=7)
            for i in range(COUNT)
        ],
        arguments=[
            dict(time=kind * 180000, duration=9000, kind=kind, kernel="_Z4gemmPf", blocks=8)
            | dict(samples=2, numbers=4, addresses=1)
            for kind in range(2)
        ],
        failures=[
            dict(time=9000, duration=9, count=3, thread=11, kernel="k", error="E", stack_ns=7)
        ],
        node_samples=[
            dict(time=i * 9000, duration=900 + i, graph="graph 1", place=i % 2, kernel="k")
            for i in range(COUNT)
        ],
        losses=[{"from": 500000, "until": 600000, "reason": 0, "launches": 5}],
        facts=[dict(device=-1, key="epoch_ns", value="9"), dict(key="max_sm_mhz", value="1980")],
    )


def frame():
    small = {name: rows[:2] for name, rows in sample_frame().items()}
    return [trace_format.pack_frame(sample_frame()), trace_format.pack_frame(small)]


def trace():
    frames = [trace_format.seal(content, frames_before=i) for i, content in enumerate(frame())]
    whole = trace_format.marker() + b"".join(frames)
    return [whole, whole[64:-9], gzip.compress(whole, mtime=0), zstd_frames.compress(whole)]


def csv():
    full = "launch_ns,start_ns,duration_ns,kernel,grid_x,block_x,stream,registers,shared_bytes\n"
    full += "".join(
        f'{i}000,{i}500,{90 + i // 20 * 50},"k<1, 2>",8,64,7,32,0\n' for i in range(COUNT)
    )
    by_hand = "My timings\n\nTimestamp;Name;time (us)\r\n2024-05-06 07:08:09.5;a;1,5\r\n;;\r\n"
    bare = "duration_ms\n" + "".join(f"1.{i % 7}e0\n" for i in range(COUNT))
    texts = [full.encode(), by_hand.encode(), by_hand.encode("utf-8-sig"), bare.encode()]
    return [*texts, gzip.compress(texts[0], mtime=0), zstd_frames.compress(texts[0])]


def nvprof():
    return [
        b"==1== Profiling result:\n"
        b'"Start","Duration","Grid X","Grid Y","Grid Z","Block X","Block Y","Block Z",'
        b'"Registers Per Thread","Static SMem","Dynamic SMem","Size","Throughput","Device",'
        b'"Context","Stream","Name"\n'
        b"ms,us,,,,,,,,KB,B,MB,GB/s,,,,\n"
        b'1.5,2.25,,,,,,,,,,4.0,9.1,"GPU (0)","1","7","[CUDA memcpy HtoD]"\n'
        b'1.6,1.00,,,,,,,,,,1.0,9.1,"GPU (0)","1","7","[CUDA memset]"\n'
        b'1.7,8.50,4,1,1,64,1,1,32,1.5,0,,,"GPU (1)","1","7","add(float*) [218]"\n'
    ]


def logs():
    lines = "".join(
        f"[01/02/2026 03:04:0{i}] iter{i} N=8: fwd {i % 3}.5 ms, time_s=2\n" for i in range(9)
    )
    wide = "Date,Time,N,a_ms,b_ms\n" + "1.2.2026,03:04:05,64x2,1,2\n" * 5 + "a b: c\n1.2.2026,03"
    return [lines.encode(), wide.encode(), b"0,1.5ms\n1,2.5ms\n2,1.5ms\n"]


def other_profilers():
    rocprof = "Agent_Id,Kernel_Name,Start_Timestamp,End_Timestamp,Grid_Size,Workgroup_Size\n"
    ncu = "Kernel Name,Grid Size,Metric Name,Metric Unit,Metric Value\n"
    operator = dict(cat="Node", ts=1, dur=2, name="a_kernel_time", args=dict(op_name="a"))
    return [
        f"{rocprof}Agent 2,f.kd,10,20,1000,64\n".encode(),
        f'{ncu}f,"(4, 1, 1)",Duration,usecond,1.5\n'.encode(),
        json.dumps([dict(startComputeMs=20000, computeMs=1, startH2dMs=1, h2dMs=1)] * 2).encode(),
        json.dumps([operator, operator | dict(cat="Kernel", args=dict(grid_x="4"))]).encode(),
    ]


def telemetry():
    return [
        b"#Time gpu pwr gtemp mclk pclk tviol\n 00:00:01 0 70 30 405 225 0\n",
        b"01-01-1970 00:00:01 RAM 1/2MB GR3D_FREQ 5%@[900] gpu@61.5C VDD_GPU 4mW/5mW\n",
        b"time_ns,sm_mhz,mem_mhz,temp_c,power_mw,clock_event_reasons,processes\n"
        b"0,1980,3201,38,139418,0,1\n1000000000,1500,3201,80,700000,4,2\n",
        b"timestamp, index, clocks.current.sm [MHz], power.draw [W], temperature.gpu\n"
        b"2024/05/06 07:08:09.500, 0, 1980 MHz, 139.4 W, 38\n"
        b"2024/05/06 07:08:10.500, 1, [N/A], 700.0 W, 80\n",
    ]


def pytorch():
    events = []
    kinds = [("kernel", "gemm")] * 3 + [
        ("gpu_memcpy", "Memcpy HtoD (Pageable)"),
        ("gpu_memset", "Memset"),
    ]
    for i, (category, name) in enumerate([*kinds, ("overhead", "Driver Compiler")]):
        work = dict(correlation=i, device=0, stream=7, grid=[4, 1, 1], block=[64, 1, 1], bytes=8)
        call = dict(ph="X", cat="cuda_runtime", name="cudaLaunchKernel", pid=1, tid=2, ts=i * 9.5)
        events.append(call | dict(dur=3, args=dict(correlation=i)))
        events.append(call | dict(cat=category, name=name, ts=i * 9.5 + 4, dur=2.125, args=work))
    on_host = [
        ("user_annotation", "ProfilerStep#1"),
        ("python_function", "torch/a.py(3): f"),
        ("user_annotation", "enumerate(DataLoader)#next"),
        ("python_function", "<built-in function sleep>"),
        ("python_function", "Python GC"),
        ("cuda_runtime", "cudaMemcpyAsync"),
        ("cuda_driver", "cuMemAlloc_v2"),
    ]
    for i, (category, name) in enumerate(on_host):
        times = dict(ts=i * 30, dur=900 - i * 90, args=dict(correlation=3))
        events.append(dict(ph="X", cat=category, name=name, pid=1, tid=2) | times)
    profile = dict(
        schemaVersion=1,
        deviceProperties=[dict(id=0, name="GPU", computeMajor=9, computeMinor=0, numSms=132)],
        distributedInfo=dict(rank=1),
        baseTimeNanoseconds=1700000000000000000,
        traceEvents=events,
    )
    return [json.dumps(profile).encode(), json.dumps(events[:2]).encode()]


def nsys():
    work = dict(start=500, end=900, deviceId=0, streamId=7, correlationId=1, globalPid=1 << 24)
    call = dict(start=9, end=20, globalTid=1 << 24, correlationId=1, nameId=2, callchainId=1)
    texts = ["gemm", "cudaLaunchKernel_v7000", "cudaMemcpyAsync_v3020", "read", "Waiting for GIL"]
    backtrace = [dict(id=1, symbol=4, module=1, originalIP=4096, unresolved=0)]
    tables = dict(
        StringIds=[dict(id=i, value=text) for i, text in enumerate(texts, 1)],
        CUPTI_ACTIVITY_KIND_KERNEL=[work | dict(shortName=1, gridX=4, blockX=64, graphNodeId=0)],
        CUPTI_ACTIVITY_KIND_MEMCPY=[
            work | dict(bytes=4096, copyKind=1, srcKind=0, correlationId=2)
        ],
        CUPTI_ACTIVITY_KIND_GRAPH_TRACE=[work | dict(graphId=3, correlationId=3)],
        CUPTI_ACTIVITY_KIND_RUNTIME=[call, call | dict(correlationId=2, nameId=3)],
        CUDA_CALLCHAINS=backtrace,
        OSRT_API=[call | dict(start=1000, end=900000, nameId=4)],
        OSRT_CALLCHAINS=backtrace,
        NVTX_EVENTS=[dict(start=5000, end=9000, globalTid=1 << 24, textId=5, text="Python GC")],
        PROFILER_OVERHEAD=[dict(start=1, end=8, globalTid=1 << 24, overheadType=2)],
        TARGET_INFO_CUDA_DEVICE=[dict(pid=1, cudaId=0, gpuId=1)],
        TARGET_INFO_GPU=[dict(id=1, name="GPU", uuid="1-2", computeMajor=9, smCount=132)],
        TARGET_INFO_SESSION_START_TIME=[dict(utcEpochNs=1700000000000000000)],
        TARGET_INFO_SYSTEM_ENV=[dict(name="Hostname", value="host")],
    )
    return [serialized(tables)]


def rocpd():
    work = dict(start=500, end=900, event_id=1, stream_id=1)
    tables = dict(
        rocpd_string_a=[dict(id=1, string="hipLaunchKernel")],
        rocpd_event_a=[dict(id=1, stack_id=1)],
        rocpd_region_a=[work | dict(name_id=1)],
        rocpd_info_kernel_symbol_a=[dict(id=1, kernel_name="f.kd")],
        rocpd_kernel_dispatch_a=[work | dict(kernel_id=1, grid_size_x=99, workgroup_size_x=64)],
        rocpd_memory_copy_a=[work | dict(name_id=1, size=8, dst_agent_id=1)],
    )
    return [serialized(tables)]


def serialized(tables):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("PRAGMA page_size = 512")
        for table, rows in tables.items():
            database.execute(f"CREATE TABLE {table} ({', '.join(rows[0])})")
            insert = f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})"
            database.executemany(insert, [list(row.values()) for row in rows] * 4)
        database.commit()
        return database.serialize()


MAKERS = (trace, frame, csv, logs, nvprof, other_profilers, telemetry, pytorch, nsys, rocpd)
TARGETS = {make.__name__: make for make in MAKERS}
