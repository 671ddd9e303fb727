"""arguments.py argument|data: halfway, `spin` gets ten times the work, in that way.

Its other arguments must not mislead: two buffers that take turns, and a struct with a counter."""

import sys

import numpy as np
import pyopencl as cl

LAUNCHES, BRIEF, LONG = 1600, 20_000, 200_000
SOURCE = """
typedef struct { int step, rounds; } Settings;
kernel void spin(global float *out, global const int *more, Settings settings, local int *unused) {
    float x = out[0];
    for (int i = 0; i < settings.rounds + *more; i++) x = x * 0.5f + 1;
    out[0] = x;
}"""

queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
spin = cl.Program(queue.context, SOURCE).build().spin
*outs, more = (cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 4) for _ in range(3))
for buffer in *outs, more:
    cl.enqueue_copy(queue, buffer, np.zeros(1, np.int32))
for step in range(LAUNCHES):
    rounds = LONG if sys.argv[1] == "argument" and step >= LAUNCHES / 2 else BRIEF
    if sys.argv[1] == "data" and step == LAUNCHES / 2:
        cl.enqueue_copy(queue, more, np.int32([LONG - BRIEF]))
    settings = np.int32([step if sys.argv[1] == "argument" else 0, rounds]).tobytes()
    spin(queue, (1,), None, outs[step % 2], more, settings, cl.LocalMemory(4)).wait()
