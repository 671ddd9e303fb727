"""The cross-built library under qemu-user, with the fake OpenCL. `make test-aarch64` runs this."""

import pytest
from harness import BUILD, run
from recording import timed_counts

LIBRARY = BUILD / "aarch64/libkwatch.so"
PROGRAMS = BUILD / "aarch64/tests/recorder"
NEIGHBOUR = PROGRAMS / "libneighbour.so"
SYSTEM = "/usr/aarch64-linux-gnu"


def emulate(folder, preloads, program, *arguments):
    settings = {
        "LD_PRELOAD": ":".join(map(str, preloads)),
        # Multiarch installs a second libc, which does not work with this one's loader.
        "LD_LIBRARY_PATH": f"{PROGRAMS}/fake:{SYSTEM}/lib",
        "KWATCH_DIR": folder,
    }
    options = [word for name, value in settings.items() for word in ("-E", f"{name}={value}")]
    return run("qemu-aarch64", "-L", SYSTEM, *options, PROGRAMS / program, *arguments).stdout


def test_dlsym_answers_as_it_would_and_its_functions_are_recorded(tmp_path):
    command = ["lookup", PROGRAMS / "libapp.so"]
    assert emulate(tmp_path, [LIBRARY], *command) == emulate(tmp_path, [], *command)
    assert timed_counts(tmp_path) == [10]


@pytest.mark.parametrize("order", [(LIBRARY, NEIGHBOUR), (NEIGHBOUR, LIBRARY)], ids=["us", "them"])
def test_another_interposer_works_whichever_is_first(tmp_path, order):
    assert emulate(tmp_path, order, "steps", "launch=10") == "10 launches, 1 finishes seen\n"
    assert timed_counts(tmp_path) == [10]


def test_launches_from_a_constructor_before_ours_and_a_destructor_after(tmp_path):
    emulate(tmp_path, [LIBRARY, PROGRAMS / "libplugin.so"], "steps", "launch=10")
    assert timed_counts(tmp_path) == [15]


def test_threads_errno_and_an_abrupt_exit(tmp_path):
    emulate(tmp_path, [LIBRARY], "steps", "eight_threads=1000", "check_errno=20", "end=_exit")
    assert timed_counts(tmp_path) == [8020]
