"""The sampler of stalls beside PyTorch and threads that come and go, for CHURN_SECONDS."""

import os
import sys
from importlib.util import find_spec

import pytest
from evidence import SOURCES
from harness import record
from stall_checks import check_churn


def test_python_threads_and_code_may_come_and_go(tmp_path):
    if not find_spec("torch"):
        pytest.skip("torch is not installed")
    seconds = float(os.environ.get("CHURN_SECONDS", 2))
    command = sys.executable, SOURCES / "churn.py", "torch", seconds
    check_churn(tmp_path, record(tmp_path, *command, timeout=seconds + 120))
