"""Lets every test folder import harness.py, with pytest's detailed assertion messages."""

import pytest

pytest.register_assert_rewrite(
    "harness", "opencl_checks", "recording", "cuda_checks", "reproducers"
)
