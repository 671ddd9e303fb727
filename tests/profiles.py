"""Writes small nsys exports and PyTorch profiles."""

import json

from importing import database, saved

KERNELS, CALLS = "CUPTI_ACTIVITY_KIND_KERNEL", "CUPTI_ACTIVITY_KIND_RUNTIME"
STRINGS = ["", "scale", "scale(float*)", "_Z5scalePf", "cudaLaunchKernel_v7000", "cudaGraphLaunch"]
SHORT, DEMANGLED, MANGLED, LAUNCH_CALL, GRAPH_CALL = range(1, 6)


def global_id(pid, thread=0):
    return 1 << 48 | pid << 24 | thread


def work(start, end, correlation=0, pid=9, **more):
    where = {"deviceId": 0, "streamId": 7, "globalPid": global_id(pid)}
    return {"start": start, "end": end, "correlationId": correlation} | where | more


def kernel(*arguments, **more):
    return work(*arguments, shortName=SHORT, demangledName=DEMANGLED, **more)


def call(start, correlation, pid=9, name=LAUNCH_CALL):
    thread = global_id(pid, pid + 1)
    return {"start": start, "correlationId": correlation, "globalTid": thread, "nameId": name}


def export(folder, script="", name="run.sqlite", **tables):
    tables.setdefault("StringIds", [{"id": i, "value": text} for i, text in enumerate(STRINGS)])
    return database(folder / name, tables, script)


def event(category, name, time, duration=1, thread=7, **args):
    head = {"ph": "X", "cat": category, "name": name, "pid": 0, "tid": thread}
    return head | {"ts": time, "dur": duration, "args": args}


def profile(folder, events, **keys):
    text = json.dumps({"schemaVersion": 1, "traceEvents": events} | keys)
    return saved(folder, "profile.json", text)
