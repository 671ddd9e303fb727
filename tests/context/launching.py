"""Ways for a Python test program to launch a kernel."""

import ctypes
import time


def launcher(how):
    """`how` is pyopencl, torch, or the path of libplugin.so, which needs no package."""
    if how == "torch":
        import torch

        weights = torch.ones(64, device="cuda", requires_grad=True)
        return lambda: torch.autograd.grad((weights * 2).sum(), weights)[0][0].item()
    if how == "pyopencl":
        import pyopencl as cl

        commands = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
        work = cl.Program(commands.context, "kernel void work() {}").build().work
        return lambda: work(commands, (1,), None).wait()
    plugin = ctypes.CDLL(how)
    plugin.queue_kernel.restype = ctypes.c_void_p
    plugin.queue_open(b"work")
    kernel = ctypes.c_void_p(plugin.queue_kernel(b"work"))
    return lambda: plugin.plugin_launch(kernel)


def repeat(action, seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        action()
