"""What each reproducer's report must say, held against what the workload says that it did."""

import re
from dataclasses import dataclass

# The detectors may place a change a round or two away from its start.
SLACK_S = 0.15


@dataclass(frozen=True)
class Expected:
    kinds: tuple
    metric: str
    cause: str
    kernel: str = None
    ratio: tuple = None
    ends: bool = False


EXPECTED = {
    "atomics": Expected(("step",), "duration", "workload", "histogram", (2, 1000)),
    "sudden": Expected(("step",), "duration", "other_process", "compute_long", (4, 6.5)),
    "swings": Expected(("jitter", "modes"), "duration", "overlap", "stream_copy"),
    "power": Expected(("step",), "duration", "power_cap", "matrix_product", (1.03, 2)),
    "neighbour": Expected(("step",), "wait", "other_process"),
    "overlap": Expected(("step",), "duration", "overlap", "stream_copy", (1.3, 4), ends=True),
    "host": Expected(("step",), "gap", "host"),
}
# These are steps of the whole iteration, known by their cause and their detail.
DETAILS = {
    "sync": ("host", "sync"),
    "allocation": ("host", "allocation"),
    "pageable": ("transfer", "pageable"),
}


def disturbed_seconds(told):
    """From when to when, by the workload's own words on stderr."""
    return tuple(map(float, re.search(r"from ([\d.]+) s to ([\d.]+) s", told).groups()))


def brief(findings):
    keys = ("kind", "metric", "cause", "kernels", "ratio", "at_ns", "until_ns")
    return [[finding[key] for key in keys] for finding in findings]


def check_detail(name, findings, told):
    """The first finding names the reproducer's case, at the right time and with a line."""
    first = findings[0]
    assert (first["kind"], first["cause"], first["detail"]) == ("step", *DETAILS[name]), first
    assert abs(first["at_ns"] / 1e9 - disturbed_seconds(told)[0]) <= SLACK_S
    assert first["call_site"] and first["call_site_label"] != "Launched from"


def check_finding(name, findings, told, slack_s=SLACK_S):
    """The report has the reproducer's finding, at the right time and of the right size."""
    expected = EXPECTED[name]
    matches = [
        finding
        for finding in findings
        if finding["kind"] in expected.kinds
        and (finding["metric"], finding["cause"]) == (expected.metric, expected.cause)
        and (not expected.kernel or expected.kernel in finding["kernels"])
    ]
    assert matches, brief(findings)
    finding = matches[0]
    if expected.ratio:
        assert expected.ratio[0] <= finding["ratio"] <= expected.ratio[1]
    if finding["kind"] == "step":
        start_s, end_s = disturbed_seconds(told)
        assert abs(finding["at_ns"] / 1e9 - start_s) <= slack_s
        assert (finding["until_ns"] is not None) == expected.ends
        assert not expected.ends or abs(finding["until_ns"] / 1e9 - end_s) <= slack_s
    return finding
