"""Launches steadily, and stalls in each of the ways named, which are the functions here. Prints how
long each way took in all, as JSON.

    python stalls.py HOW_TO_LAUNCH ROUNDS WAY...

With ONLY_IN_POOL set, the main thread leaves all launches to another.
"""

import ctypes
import functools
import gc
import json
import os
import queue
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from launching import launcher, repeat

STALL_SECONDS = 0.15


def collect():
    repeat(lambda: gc.collect(), STALL_SECONDS)  # site: collect


def compute():
    end = time.monotonic() + STALL_SECONDS
    while time.monotonic() < end:
        sum(len(word) for word in ("a b c " * 1000).split())  # site: compute


def give_way_to(work):
    """Wants the GIL all the while, and gets it back only when the other thread ends."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(10)
    thread = threading.Thread(target=work)
    thread.start()
    while thread.is_alive():
        time.sleep(0)
    sys.setswitchinterval(usual)


def gil():
    give_way_to(compute)


def collect_elsewhere():
    give_way_to(lambda: repeat(lambda: gc.collect(), STALL_SECONDS))  # site: elsewhere


def read():
    """Another thread has the GIL meanwhile, and is not to blame."""
    source, sink = os.pipe()
    threading.Thread(target=lambda: (time.sleep(0.01), compute(), os.write(sink, b"x"))).start()
    os.read(source, 1)  # site: read


def fetch():
    """The last to launch is a thread of a pool, which is idle and not to blame."""
    pool.submit(launch).result()
    batches = queue.Queue()
    threading.Timer(STALL_SECONDS, batches.put, [0]).start()
    batches.get()  # site: fetch


def delegate():
    def work():
        repeat(launch, 0.05)
        threading.Event().wait(STALL_SECONDS)  # site: delegate

    pool.submit(work).result()


def lend():
    """As in PyTorch's backward pass, a thread with no Python code launches, and computes."""
    ctypes.CDLL(sys.argv[1]).helper_work(ctypes.c_double(STALL_SECONDS))  # site: lend


def descend():
    """Like a compiler: hundreds of frames, in more files than a stack holds."""
    call = eval(compile(f"lambda: time.sleep({STALL_SECONDS})", "/site-packages/0.py", "eval"))
    for number in range(1, 150):
        source = "lambda inner: lambda: (lambda: inner())()"
        call = eval(compile(source, f"/site-packages/{number}.py", "eval"))(call)
    call()  # site: descend


launch, rounds, ways = launcher(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]
pool = ThreadPoolExecutor(1)
if "ONLY_IN_POOL" in os.environ:
    launch = functools.partial(lambda action: pool.submit(action).result(), launch)
heap = [[] for _ in range(200_000)]  # what a collection walks
seconds = dict.fromkeys(ways, 0)
for way in ways:
    for _ in range(rounds):
        repeat(launch, 0.05)
        seconds[way] -= time.monotonic()
        globals()[way]()
        seconds[way] += time.monotonic()
repeat(launch, 0.05)
print(json.dumps(seconds))
