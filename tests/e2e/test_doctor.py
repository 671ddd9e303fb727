"""`kwatch doctor`, on PoCL and on stand-ins for drivers."""

import json
import shutil

import pytest
from evidence import PROGRAMS, evidence
from harness import KWATCH, LIBRARY, kwatch, record, run
from recording import BAD_SYSTEM_LIBRARY

FAKE_GPU = {"LD_PRELOAD": PROGRAMS / "libas_nvidia.so", "LD_LIBRARY_PATH": PROGRAMS / "nvml"}


def doctor(*arguments, command=KWATCH, **options):
    """The verdicts, and the last check of each subject."""
    result = json.loads(run(command, "doctor", "--json", *arguments, **options).stdout)
    return result | {check["subject"]: check for check in result["checks"]}


def test_it_agrees_with_a_recording(tmp_path):
    result = doctor(cwd=tmp_path)
    assert list(tmp_path.iterdir()) == []
    record(tmp_path, PROGRAMS / "host_work", "steady", 200)
    trace = evidence(tmp_path)
    assert result["records_opencl"]
    assert str(LIBRARY.resolve()) in result["library"]["text"]
    assert any(trace.devices[0]["name"] in check["text"] for check in result["checks"])
    assert (result["call sites"]["status"] == "ok") == bool(trace.stacks)
    for words, column in [("run-queue", "run_queue_ns"), ("cgroup", "throttled_ns")]:
        is_recorded = trace.host_samples[0][column] is not None
        assert (words in result["host samples"]["text"]) == is_recorded


@pytest.mark.parametrize("system, is_sampled", [("old_kernel", True), ("old_sandbox", False)])
def test_it_tells_of_a_sandbox_in_which_the_host_is_not_sampled(tmp_path, system, is_sampled):
    (tmp_path / system).touch()
    result = doctor(env={"LD_PRELOAD": BAD_SYSTEM_LIBRARY}, cwd=tmp_path)
    assert result["records_opencl"]
    assert result["host samples"]["text"].startswith("none in this sandbox") != is_sampled


def test_the_verdict_comes_first(tmp_path):
    lines = kwatch("doctor", cwd=tmp_path).stdout.splitlines()
    assert lines[0].startswith("kwatch can record") and "OpenCL" in lines[0]


def test_without_a_platform_it_says_how_to_get_one(tmp_path):
    result = doctor(env={"OCL_ICD_VENDORS": tmp_path})
    assert not result["records_opencl"]
    assert "pocl-opencl-icd" in result["OpenCL"]["advice"]


def test_a_missing_folder_is_fine_and_is_not_made(tmp_path):
    assert doctor(env={"KWATCH_DIR": tmp_path / "a/b"})["trace folder"]["status"] == "ok"
    assert list(tmp_path.iterdir()) == []


def test_a_folder_that_cannot_be_made_stops_recording(tmp_path):
    (tmp_path / "file").touch()
    result = doctor(env={"KWATCH_DIR": tmp_path / "file/traces"})
    assert not result["records_opencl"]
    assert result["trace folder"]["text"] == f"{tmp_path}/file/traces: Not a directory"


def test_a_command_without_its_library_cannot_record(tmp_path):
    result = doctor(command=shutil.copy(KWATCH, tmp_path))
    assert result["library"]["status"] == "broken" and not result["records_opencl"]


def test_settings_and_other_tools_are_noticed():
    result = doctor(env={"KWATCH_BUDGET": "lots", "NVTX_INJECTION64_PATH": "/opt/tool.so"})
    assert "KWATCH_BUDGET=lots" in result["settings"]["text"]
    assert "/opt/tool.so" in result["NVTX ranges"]["text"]


def test_a_gpu_is_matched_with_its_samples():
    text = doctor(env=FAKE_GPU)["GPU samples"]["text"]
    assert text.endswith("nvml of driver 580.1.02: clock, temperature, power, throttle reasons")
    assert doctor(env=FAKE_GPU | {"FAKE_NVML": "other_gpu"})["GPU samples"]["status"] == "absent"


def test_a_crash_is_blamed_on_the_right_part():
    result = doctor(env=FAKE_GPU | {"FAKE_NVML": "crash"})
    assert result["GPU samples"]["text"] == "crashed when asked (Aborted)"
    assert result["OpenCL device"]["status"] == result["trace folder"]["status"] == "ok"


@pytest.mark.parametrize(
    "deed, text",
    [("for (;;) pause();", "gave no answer in 3"), ('puts("noise"); exit(0);', "crashed")],
)
def test_a_driver_that_hangs_or_exits_is_survived(tmp_path, deed, text):
    (tmp_path / "driver.c").write_text(
        "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
        f"__attribute__((constructor)) static void start(void) {{ {deed} }}\n"
    )
    run("cc", "-shared", "-fPIC", "-o", tmp_path / "libcuda.so.1", tmp_path / "driver.c")
    timeout = ["--timeout", "3s"] if "pause" in deed else []
    result = doctor(*timeout, env={"LD_LIBRARY_PATH": tmp_path})
    assert result["CUDA driver"]["text"].startswith(text)
    assert not result["records_cuda"] and result["trace folder"]["status"] == "ok"


def test_a_bad_timeout_is_refused():
    assert "--timeout" in kwatch("doctor", "--timeout", "soon", status=2).stderr
