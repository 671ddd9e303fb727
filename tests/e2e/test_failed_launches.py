"""Launches that the driver refuses, in every command."""

import json

import made_runs
import pytest
import trace_format
from harness import ROOT, kwatch, record, report
from recording import LOOP, loop_line
from stories import MS, SECOND, THREAD, Story

ERROR = "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES"
STEPS = 400


def fail(story, kernel="solve", error=ERROR):
    story.add("failures", time=story.now, count=1, thread=THREAD, kernel=kernel, error=error)


def solver(fails=lambda step: False):
    story = Story()
    for step in range(STEPS):
        story.launch("prepare", MS)
        if fails(step):
            fail(story)
        else:
            story.launch("solve", 9 * MS)
    return story


def diff(folder, before, after, status):
    runs = before.write(folder / "before.kwatch"), after.write(folder / "after.kwatch")
    return json.loads(kwatch("diff", "--json", "--fail-on", "5%", *runs, status=status).stdout)


def test_an_opencl_kernel_that_starts_to_fail_is_named_with_its_error_and_line(tmp_path):
    record(tmp_path, LOOP, "fail", 100)
    result = report("--fail-on", "any", tmp_path, cwd=ROOT, status=1)
    finding = result["findings"][0]
    assert (finding["kind"], finding["cause"]) == ("failure", "refused")
    assert (finding["kernels"], finding["occurrences"]) == (["solve"], 50)
    assert finding["error"] == "CL_INVALID_WORK_GROUP_SIZE"
    assert loop_line("fail") in finding["call_site"] and "must divide" in finding["advice"]
    assert result["launches"] == 150 and result["verdict"].startswith("50 launches failed")


def test_a_few_failures_at_start_up_are_a_note(tmp_path):
    record(tmp_path, LOOP, "probe", 100)
    result = report(tmp_path, cwd=ROOT)
    assert "failure" not in [finding["kind"] for finding in result["findings"]]
    assert "2 launches of solve failed with CL_INVALID_WORK_GROUP_SIZE" in str(result["notes"])


@pytest.mark.parametrize(
    "fails, count, from_s, until_s",
    [
        (lambda step: True, STEPS, 0, None),
        (lambda step: step >= 200, 200, 2, None),
        (lambda step: 100 <= step < 300, 200, 1, 1.2),
        (lambda step: step == 200, 1, 2, 2),
    ],
    ids=["always", "later", "for a while", "once"],
)
def test_the_time_that_it_saves_is_no_finding(tmp_path, fails, count, from_s, until_s):
    result = solver(fails).report(tmp_path)
    (finding,) = result["findings"]
    assert (finding["error"], finding["occurrences"], finding["lost_ns"]) == (ERROR, count, 0)
    assert finding["at_ns"] / SECOND == pytest.approx(from_s, abs=0.02)
    assert finding["until_ns"] == (until_s and pytest.approx(until_s * SECOND, rel=0.02))
    assert "Healthy" not in result["verdict"]


@pytest.mark.parametrize("condition", ["failure", "refused", "step", "5%"])
def test_it_fails_every_gate(tmp_path, condition):
    path = solver(lambda step: step >= 200).write(tmp_path / "run.kwatch")
    assert ERROR in kwatch("report", "--fail-on", condition, path, status=1).stderr


def test_only_those_of_the_chosen_time_and_kernels_count(tmp_path):
    story = solver(lambda step: step >= 200)
    assert story.report(tmp_path, "--until", "1.9s")["findings"] == []
    assert story.report(tmp_path, "--kernel", "prepare")["findings"] == []


def test_a_run_in_which_nothing_but_fails_has_a_report_and_a_page(tmp_path):
    story = Story()
    fail(story, kernel="")
    (finding,) = story.report(tmp_path, "--html", tmp_path / "page.html")["findings"]
    assert (finding["error"], finding["at_ns"]) == (ERROR, 0)


def test_the_processes_of_a_job_share_one_finding_and_all_count(tmp_path):
    for rank, story in enumerate([solver(lambda step: True), solver(lambda step: step >= 200)]):
        story.add("facts", device=-1, key="rank", value=str(rank))
        story.write(tmp_path / f"rank{rank}.kwatch")
    findings = report(tmp_path)["findings"]
    assert [each["occurrences"] for each in findings if each["error"]] == [600]


def test_a_run_that_is_faster_by_failing_is_worse(tmp_path):
    result = diff(tmp_path, solver(), solver(lambda step: True), status=1)
    assert result["verdict"].startswith("AFTER is worse: 400 of its launches failed")
    assert [(change["kind"], change["error"]) for change in result["changes"]] == [
        ("failure", ERROR)
    ]
    assert {row["name"]: row["verdict"] for row in result["kernels"]}["solve"] == "fails"


def test_failures_that_the_baseline_has_too_are_a_note(tmp_path):
    result = diff(tmp_path, solver(lambda step: True), solver(lambda step: True), status=0)
    assert result["changes"] == [] and "as in BEFORE" in str(result["notes"])


def test_a_probe_fails_no_comparison(tmp_path):
    assert diff(tmp_path, solver(), solver(lambda step: step == 0), status=0)["changes"] == []


def test_a_redacted_trace_keeps_the_error_and_hides_the_kernel(tmp_path):
    story = solver(lambda step: step >= 200)
    fail(story, error="my secret")
    safe = tmp_path / "safe.kwatch"
    kwatch("redact", story.write(tmp_path / "run.kwatch"), "-o", safe, "--key", tmp_path / "key")
    result = report(safe)
    assert result["findings"][0]["error"] == ERROR
    assert result["findings"][0]["kernels"][0] in [kernel["name"] for kernel in result["kernels"]]
    assert "solve" not in str(result) and "secret" not in str(result)


def test_watch_tells_each_failing_kernel_once_and_no_probe(tmp_path):
    path = made_runs.write(
        tmp_path / "run.kwatch", 80, {"gemm": made_runs.steady}, usual_ns=40 * MS
    )
    frames = [trace_format.read_frame(piece) for piece in trace_format.split(path.read_bytes())[1:]]
    for second, frame in enumerate(frames):
        failing = ["probe"] * (second == 2) + ["a"] * (second >= 20) + ["b"] * (second >= 40)
        time = frame["launches"][0]["call"]
        frame["failures"] = [dict(time=time, count=9, kernel=k, error=ERROR) for k in failing]
    trace_format.write(path, *frames)
    lines = kwatch("watch", "--json", "--once", "--from-start", path).stdout.splitlines()
    events = [event for event in map(json.loads, lines) if event["event"] != "process"]
    told = [(event["finding"]["kernels"], round(event["at_ns"] / SECOND)) for event in events]
    assert told == [(["a"], 20), (["b"], 40)]
