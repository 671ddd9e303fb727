"""Tests that compare times are marked `alone`; the others can share the GPU."""


def pytest_configure(config):
    config.addinivalue_line("markers", "alone: needs the GPU to itself")
