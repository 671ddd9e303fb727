"""A short, seeded run of each fuzzer. `make fuzz` is the long one."""

import pytest
from fuzz.fuzzing import FUZZER, fuzz
from fuzz.seeds import TARGETS
from harness import report

RUNS = 500


@pytest.mark.skipif(not FUZZER.exists(), reason="needs clang with libFuzzer")
@pytest.mark.parametrize("target", TARGETS)
def test_mutated_input_is_read_or_refused(target, tmp_path):
    # Reloading the corpus runs seeds again, by the clock and even after the last run.
    done = fuzz(target, tmp_path, "-seed=1", "-reload=0", f"-runs={RUNS}")
    assert done.returncode == 0, done.stderr[-6000:]
    assert f"Done {RUNS} runs" in done.stderr


@pytest.mark.parametrize("target", sorted(set(TARGETS) - {"frame", "telemetry"}))
def test_the_seeds_get_past_their_reader(target, tmp_path):
    for seed in TARGETS[target]():
        (tmp_path / "seed").write_bytes(seed)
        assert report(tmp_path / "seed")["launches"] > 0
