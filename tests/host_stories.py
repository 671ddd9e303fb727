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
