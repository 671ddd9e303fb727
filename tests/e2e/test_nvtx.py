"""NVTX ranges, with the toolkit's own header in a program that runs on PoCL."""

import pytest
from evidence import PROGRAMS, evidence
from harness import kwatch, record, report, run, traces

RANGES = PROGRAMS / "cuda_ranges"

pytestmark = pytest.mark.skipif(not RANGES.exists(), reason="NVTX's header comes with the toolkit")


def ranges(folder):
    launches = sorted(evidence(folder).launches, key=lambda launch: launch["call_ns"])
    return [launch["range"] for launch in launches]


def test_a_launch_has_the_innermost_range_of_its_thread(tmp_path):
    record(tmp_path, RANGES)
    assert ranges(tmp_path) == ["", "outer", "größer", "", "outer", "registered", "bottom", ""]


def test_a_finding_names_the_range(tmp_path):
    record(tmp_path, RANGES, "stalls")
    assert report(tmp_path)["findings"][0]["range"] == "training"
    assert "training" in kwatch("report", tmp_path).stdout


def test_the_app_sees_no_tool(tmp_path):
    assert record(tmp_path, RANGES).stdout == run(RANGES).stdout


def test_another_tool_keeps_the_ranges(tmp_path):
    (tmp_path / "tool.c").write_text(
        "#include <stdio.h>\n"
        'int InitializeInjectionNvtx2(void *table) { return puts("attached") >= 0; }\n'
    )
    run("cc", "-shared", "-fPIC", "-o", tmp_path / "tool.so", tmp_path / "tool.c")
    env = {"NVTX_INJECTION64_PATH": tmp_path / "tool.so"}
    output = record(tmp_path / "traces", RANGES, env=env).stdout
    assert "attached" in output and output == run(RANGES, env=env).stdout
    assert set(ranges(tmp_path / "traces")) == {""}


def test_names_that_all_differ_stay_bounded(tmp_path):
    count = 9000
    record(tmp_path, RANGES, count)
    found = ranges(tmp_path)
    assert found[:count] == [f"step {i}" for i in range(128)] + ["step #"] * (count - 128)
    assert found[count].startswith("request ") and found[-1] == "all"
    assert len(set(found)) == 8192
    assert traces(tmp_path)[0].stat().st_size < 20 * len(found)
