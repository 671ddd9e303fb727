"""Lets pytest-xdist run the tests side by side, while those marked `alone` have the GPU in turn."""

import fcntl

import pytest


def is_alone(item):
    return item.get_closest_marker("alone") is not None


def pytest_collection_modifyitems(items):
    items.sort(key=is_alone)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item):
    with open(__file__) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX if is_alone(item) else fcntl.LOCK_SH)
        yield
