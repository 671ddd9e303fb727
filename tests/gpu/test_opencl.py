"""OpenCL on NVIDIA's runtime."""

import pytest
from harness import run
from opencl_checks import EndlessKernelChecks, OpenCLChecks
from recording import only_trace, steps, timed_counts


def device_facts(trace):
    return {fact["key"]: fact["value"] for fact in trace["facts"] if fact["device"] == 0}


@pytest.fixture(autouse=True)
def on_the_gpu(monkeypatch):
    monkeypatch.setenv("TEST_ON_GPU", "1")


class TestOnNvidia(OpenCLChecks):
    pass


@pytest.mark.alone
class TestAloneOnNvidia(EndlessKernelChecks):
    pass


def test_the_gpu_is_the_one_that_nvml_samples(tmp_path):
    steps(tmp_path, "launch=1 sleep=1000 launch=1")
    trace = only_trace(tmp_path)
    assert device_facts(trace)["uuid"] in run("nvidia-smi", "-L").stdout
    assert any(sample["device"] == 0 and sample["sm_mhz"] for sample in trace["gpu_samples"])


@pytest.mark.parametrize("words", ["launch=13 end=_exit", "at_exit launch=10"])
def test_every_launch_is_there_at_the_end(tmp_path, words):
    steps(tmp_path, words)
    assert timed_counts(tmp_path) == [13]


def test_nothing_is_lost_at_full_speed(tmp_path):
    steps(tmp_path, "launch=150000")
    assert timed_counts(tmp_path) == [150000]
