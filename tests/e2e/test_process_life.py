"""Recording through the ways in which a process splits, changes and ends."""

import os
import select
import signal
import sys
from contextlib import contextmanager

import pytest
from evidence import evidence
from harness import BUILD, record, report, run, traces
from recording import BAD_SYSTEM, FAKE, STEPS, running, steps, timed_counts, wait_for_launches

SYSTEMS = ["new_kernel", "old_kernel", "old_sandbox"]

MULTIPROCESSING_SCRIPT = """
import multiprocessing, sys

def work(count):
    import pyopencl
    context = pyopencl.create_some_context(interactive=False)
    queue = pyopencl.CommandQueue(context)
    kernel = pyopencl.Program(context, "kernel void tick() {}").build().tick
    for _ in range(count):
        kernel(queue, (1,), None)
    queue.finish()

if __name__ == "__main__":
    processes = multiprocessing.get_context(sys.argv[1])
    for target, argument in (work, 20), (work, 30), (None, 10), (abs, 0):
        if target:
            child = processes.Process(target=target, args=(argument,))
            child.start()
            child.join()
            assert child.exitcode == 0
        else:
            work(argument)
"""


@pytest.mark.parametrize("how", ["exit", "_exit", "_Exit", "quick_exit", "signal_handler"])
def test_every_finished_launch_is_there_after_an_exit(tmp_path, how):
    steps(tmp_path, f"launch=1000 end={how}")
    assert timed_counts(tmp_path) == [1000]


@pytest.mark.parametrize("fatal", [signal.SIGKILL, signal.SIGTERM, signal.SIGSEGV])
def test_all_that_finished_a_second_before_a_fatal_signal_is_there(tmp_path, fatal):
    def keeps_all(attempt):
        folder = tmp_path / str(attempt)
        folder.mkdir()
        steps(folder, f"launch=1 sleep=620 launch=99 sleep=1000 signal={fatal:d}", status=-fatal)
        return timed_counts(folder) == [100]

    # A loaded machine can keep any thread waiting past the second.
    assert any(map(keeps_all, range(3)))


def test_launches_from_exit_handlers_that_run_after_ours(tmp_path):
    assert steps(tmp_path, "at_exit at_exit launch=10").stdout == "handler ran\n" * 2
    assert timed_counts(tmp_path) == [16]


def test_a_thread_that_keeps_launching_does_not_keep_the_process_alive(tmp_path):
    steps(tmp_path, "launch=100 background=forever sleep=20", env=FAKE, timeout=60)
    assert report(tmp_path)["launches"] >= 100


def test_the_process_ends_when_its_own_threads_have(tmp_path):
    words = "at_exit launch=10 background=later end=pthread_exit"
    assert steps(tmp_path, words, env=FAKE, timeout=60).stdout == "handler ran\n"
    assert timed_counts(tmp_path) == [20]


@pytest.mark.parametrize("form", "execl execle execlp execv execve execvp execvpe fexecve".split())
def test_exec_keeps_the_trace_and_starts_another(tmp_path, form):
    steps(tmp_path, f"launch=10 exec={form}", env=FAKE)
    assert timed_counts(tmp_path) == [4, 10]


def test_recording_goes_on_after_a_failed_exec(tmp_path):
    steps(tmp_path, "launch=10 fail_to_exec launch=5")
    assert timed_counts(tmp_path) == [15]


@pytest.mark.parametrize("how", ["vfork", "posix_spawn"])
def test_a_started_program_has_a_trace_of_its_own(tmp_path, how):
    steps(tmp_path, f"launch=10 child={how} launch=5")
    assert timed_counts(tmp_path) == [4, 15]


def test_a_child_forked_before_the_first_launch_records(tmp_path):
    steps(tmp_path, "fork launch=4 join launch=10")
    assert timed_counts(tmp_path) == [4, 10]


def test_a_child_forked_after_it_passes_its_calls_on(tmp_path):
    done = steps(tmp_path, "launch=10 fork launch=4 show=Threads join launch=5", env=FAKE)
    assert done.stdout == "1\n"
    assert timed_counts(tmp_path) == [15]


def test_forking_while_another_thread_launches(tmp_path):
    steps(tmp_path, "launch=1 background=forever fork_often=30", env=FAKE, timeout=120)
    assert len(traces(tmp_path)) == 1


def test_a_daemon_records_where_it_was_started(tmp_path):
    steps(tmp_path, "daemon launch=10", env={"KWATCH_DIR": "relative"})
    assert timed_counts(tmp_path / "relative") == [10]


def test_what_was_launched_before_daemonising_is_kept(tmp_path):
    steps(tmp_path, "launch=10 daemon")
    assert timed_counts(tmp_path) == [10]


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_python_multiprocessing(tmp_path, method):
    script = tmp_path / "workers.py"
    script.write_text(MULTIPROCESSING_SCRIPT)
    record(tmp_path, sys.executable, script, method)
    assert timed_counts(tmp_path) == [10, 20, 30]


def test_more_threads_come_and_go_than_the_queues_have_room_for(tmp_path):
    steps(tmp_path, "churn=1500 sleep=200 churn=1500", env=FAKE)
    assert timed_counts(tmp_path) == [9000]


def test_a_burst_from_eight_threads_loses_nothing(tmp_path):
    steps(tmp_path, "eight_threads=8000", env=FAKE)
    assert timed_counts(tmp_path) == [64000]


def test_a_flood_is_counted_in_bounded_memory(tmp_path):
    done = steps(tmp_path, "open show=VmHWM eight_threads=500000 show=VmHWM", env=FAKE)
    before_kib, after_kib = map(int, done.stdout.split())
    assert after_kib - before_kib < 32 * 1024
    result = report(tmp_path)
    assert result["launches"] + result["lost"] == 4_000_000


@contextmanager
def launched_on(system, folder, words):
    """Takes steps on a system of bad_system.c. The block begins once ten launches are on disk."""
    (folder / system).touch()
    with running(folder, STEPS, "launch=10", *words.split(), env=BAD_SYSTEM) as process:
        wait_for_launches(folder, 10)
        yield process
    assert process.returncode == 0, process.errors


@pytest.mark.parametrize("system", SYSTEMS)
def test_the_app_may_close_and_reuse_every_descriptor(tmp_path, system):
    words = "wait reuse_descriptors=3 launch=5 sleep=700 check_descriptors=3"
    with launched_on(system, tmp_path, words):
        pass
    assert (tmp_path / "own").read_bytes() == b""
    assert timed_counts(tmp_path) == [15]


@pytest.mark.parametrize("system", SYSTEMS)
def test_no_sampler_takes_a_number_that_the_app_has_freed(tmp_path, system):
    with launched_on(system, tmp_path, "wait redirect_often=1200") as process:
        pass
    is_sampled = system != "old_sandbox"
    assert bool(evidence(tmp_path).host_samples) == is_sampled
    assert process.errors.count("seccomp filter") == (0 if is_sampled else 1)


@pytest.mark.parametrize("system", ["new_kernel", "old_kernel"])
def test_a_pipe_ends_when_the_app_closes_it(tmp_path, system):
    with launched_on(system, tmp_path, "sleep=300 reuse_descriptors=2 wait") as process:
        assert select.select([process.stderr], [], [], 60)[0]
        assert os.read(process.stderr.fileno(), 1) == b""


def test_no_warning_goes_into_a_file_that_took_the_place_of_stderr(tmp_path):
    steps(tmp_path, "reuse_descriptors=2 launch=1", env=FAKE | {"KWATCH_TIMER": "wrong"})
    assert (tmp_path / "own").read_bytes() == b""


def test_thread_sanitizer_finds_no_race(tmp_path):
    build = BUILD / "tsan"
    # The loader guards its list of modules with a lock that the sanitizer cannot see.
    (tmp_path / "suppressions").write_text("called_from_lib:ld-linux\n")
    settings = [
        f"TSAN_OPTIONS=suppressions={tmp_path}/suppressions",
        f"LD_PRELOAD={build}/libkwatch.so",
        f"LD_LIBRARY_PATH={build}/tests/recorder/fake",
        f"KWATCH_DIR={tmp_path}",
        "KWATCH_MAX_SIZE=32K",
    ]
    words = "at_exit eight_threads=2000 churn=100 sleep=700 fail_to_exec eight_threads=500"
    # The sanitizer needs an address space that some kernels randomise too much.
    done = run("setarch", "-R", "env", *settings, build / "tests/recorder/steps", *words.split())
    assert done.stderr == ""
    assert report(tmp_path)["launches"] == 20303
    assert any("sleep" in row["name"] and row["stack_ns"] for row in evidence(tmp_path).activities)
