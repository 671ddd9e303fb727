"""The occupancy that `kwatch diff` computes, against the driver's own on a real GPU."""

import csv

import pytest
from harness import BUILD, record, run

PROGRAMS = BUILD / "tests/occupancy"
FIELDS = ["registers", "threads", "shared_bytes", "driver", "computed", "limit"]


@pytest.mark.parametrize("timer", ["cupti", "events"])
def test_computed_occupancy_is_the_drivers(tmp_path, timer):
    launches = int(record(tmp_path, PROGRAMS / "sweep", env={"KWATCH_TIMER": timer}).stdout)
    shapes = list(csv.DictReader(run(PROGRAMS / "compute", tmp_path).stdout.splitlines(), FIELDS))

    assert len(shapes) == launches > 1000
    assert [s for s in shapes if s["computed"] != s["driver"] or s["driver"] == "0"] == []
    assert len({shape["registers"] for shape in shapes}) >= 8
    assert {s["limit"] for s in shapes} == {"threads", "blocks", "registers", "shared memory"}
