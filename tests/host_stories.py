"""Made-up programs whose host has a clock of its own, and is sampled as the recorder samples it."""

from dataclasses import dataclass

from stories import MS, START, THREAD, US, Story

SYNC, COPY, ALLOCATION, COMPILE, RUNNING, SLEEPING, GIL, GC, INPUT = range(9)
TICK = 10 * MS
PACKAGES = "/env/lib/python3.12/site-packages"
DATA_LOADER = f"{PACKAGES}/torch/utils/data/dataloader.py"
DYNAMO = f"{PACKAGES}/torch/_dynamo/convert_frame.py"


@dataclass
class HostStory(Story):
    """`host` runs ahead of `now`, the device's clock, until something makes it wait."""

    host: int = START
    tick: int = START

    def kernel(self, name, ns):
        self.host += 5 * US
        call, device = self.host, self.now
        self.launch(name, ns, gap=max(call - device, 0), wait=US if call < device else 5 * US)
        self.frame["launches"][-1]["call"] = call

    def activity(self, kind, time, ns, count, name, line, within, thread=THREAD):
        files = [(within, 100)] * bool(within) + [("/project/train.py", line)] * bool(line)
        for depth, (module, offset) in enumerate(files):
            frame = dict(depth=depth, module=module, build_id="python", offset=offset)
            self.add("stack_frames", call=time, thread=thread, **frame)
        times = dict(time=time, duration=ns, busy_ns=ns, stack_ns=time if files else None)
        self.add("activities", kind=kind, count=count, name=name, thread=thread, **times)

    def spend(self, kind, ns, line=None, name="", within=None):
        """Time that only the sampler sees."""
        begin, self.host, samples = self.host, self.host + int(ns), []
        while self.tick < self.host:
            samples += [self.tick] * (self.tick >= begin)
            self.tick += int(TICK * self.noise.uniform(0.75, 1.25))
        if samples:
            time, count = samples[0] - TICK // 2, len(samples)
            self.activity(kind, time, count * TICK, count, name, line, within)

    def call(self, kind, name, ns, line=None, waits=False):
        begin = self.host
        self.host = max(self.host, self.now if waits else 0) + int(ns)
        self.activity(kind, begin, self.host - begin, 1, name, line, None)

    def sync(self, line=None):
        self.call(SYNC, "cuStreamSynchronize", 5 * US, line, waits=True)

    def step(self, layers=8, ns=2 * MS):
        self.kernel("embed", 100 * US)
        for _ in range(layers):
            self.kernel("gemm", ns)


STEPS, LINE = 240, 63


def training(fault=None, begins=STEPS // 2, story=None):
    """Each step prepares its successor while the device works, and then reads the loss."""
    story = story or HostStory()
    for number in range(STEPS):
        story.step()
        story.spend(RUNNING, 12 * MS, line=20)
        story.sync(line=21)
        if fault and number >= begins:
            fault(story, number)
    return story


def read_each_gradient(story, _):
    for _ in range(30):
        story.kernel("norm", 3 * US)
        story.sync(line=LINE)
        story.spend(RUNNING, 80 * US, line=LINE)


def now_and_then(kind, ns, **where):
    return lambda story, number: number % 40 == 10 and story.spend(kind, ns, LINE, **where)


def always(kind, ns, **where):
    return lambda story, _: story.spend(kind, ns, LINE, **where)


def calls(kind, name, ns):
    return lambda story, _: story.call(kind, name, ns, LINE)


FAULTS = {
    "loader": (always(SLEEPING, 15 * MS, name="futex", within=DATA_LOADER), "input", "num_workers"),
    "gc": (now_and_then(GC, 900 * MS), "gc", "gc.freeze"),
    "gil": (always(GIL, 20 * MS), "gil", "process of its own"),
    "item": (read_each_gradient, "sync", "read them once"),
    "malloc": (calls(ALLOCATION, "cuMemAlloc_v2", 4 * MS), "allocation", "pool"),
    "pinning": (calls(ALLOCATION, "cuMemHostAlloc", 4 * MS), "allocation", "pin a buffer once"),
    "recompile": (now_and_then(RUNNING, 700 * MS, within=DYNAMO), "compile", "dynamic=True"),
    "recapture": (calls(COMPILE, "cuGraphInstantiateWithFlags", 5 * MS), "compile", "Update"),
    "read": (always(SLEEPING, 10 * MS, name="read"), "blocked", "fetch ahead"),
    "numpy": (always(RUNNING, 10 * MS), "computing", "off the launching thread"),
}
