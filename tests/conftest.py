"""Lets every test folder import harness.py, with pytest's detailed assertion messages."""

import pytest

pytest.register_assert_rewrite(
    "harness", "opencl_checks", "recording", "cuda_checks", "reproducers"
)


def pytest_configure(config):
    config.addinivalue_line("markers", "alone: compares times, so it needs the GPU to itself")
