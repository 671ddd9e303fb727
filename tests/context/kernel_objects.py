"""kernel_objects.py COUNT: prints the bytes of resident memory that each kernel object takes."""

import resource
import sys

import numpy as np
import pyopencl as cl

count = int(sys.argv[1])
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
program = cl.Program(context, "kernel void idle(int number) {}").build()


def resident_bytes():
    with open("/proc/self/statm") as pages:
        return int(pages.read().split()[1]) * resource.getpagesize()


before = resident_bytes()
kernels = [program.all_kernels()[0] for _ in range(count)]
for kernel in kernels:
    kernel.set_arg(0, np.int32(1))
print((resident_bytes() - before) // count)
