"""Changes all that the sampler of stalls reads, as fast as it can. Prints how many threads it ran.

    python churn.py HOW_TO_LAUNCH SECONDS

Threads come and go, launch, import, run code that is then freed, collect garbage, unmap their
stacks and fork. The code in /made/N.py runs only on line N % 97 + 1, so a wrong frame shows.
"""

import faulthandler
import gc
import importlib
import itertools
import os
import random
import sys
import threading
import time
import traceback
import warnings

from launching import launcher, repeat

MODULES = ["colorsys", "fractions", "shlex", "textwrap"]
BODIES = [
    "lambda depth: sum(1 for _ in range(20))",
    "lambda depth: time.sleep(0.001)",
    "lambda depth: (lambda f: f(f, depth))(lambda f, n: n and f(f, n - 1))",
]


def run_new_code():
    number = next(numbers)
    source = "\n" * (number % 97) + random.choice(BODIES)
    eval(compile(source, f"/made/{number}.py", "eval"), {"time": time})(random.randrange(300))


def import_afresh():
    with importing:
        name = random.choice(MODULES)
        sys.modules.pop(name, None)
        importlib.import_module(name)


def fork():
    child = os.fork()
    if child == 0:
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0


def work():
    with launching:
        launch()
    repeat(run_new_code, random.uniform(0, 0.01))
    random.choice([import_afresh, lambda: gc.collect(1), run_new_code])()


def run_threads():
    threading.stack_size(random.choice([1, 8, 64]) << 20)  # glibc keeps no stack as large as that
    threads = [threading.Thread(target=work) for _ in range(random.randint(1, 4))]
    for thread in threads:
        thread.start()
    if random.random() < 0.03:
        fork()
    work()
    for thread in threads:
        thread.join()
    started.append(len(threads))


def fail(failure):
    traceback.print_exception(failure.exc_type, failure.exc_value, failure.exc_traceback)
    os._exit(1)


faulthandler.enable()
threading.excepthook = fail
warnings.simplefilter("ignore", DeprecationWarning)  # of forks beside threads
launch, numbers, started = launcher(sys.argv[1]), itertools.count(), []
importing, launching = threading.Lock(), threading.Lock()
launch()
repeat(run_threads, float(sys.argv[2]))
# This one is still at work while the interpreter is torn down.
threading.Thread(target=repeat, args=(run_new_code, 60), daemon=True).start()
print(sum(started))
