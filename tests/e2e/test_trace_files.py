"""Where the recorder writes, and what it does when it cannot."""

import os
import re
import resource
import shutil
import socket
import subprocess
from datetime import datetime, timedelta, timezone

import pytest
import trace_format
from harness import KWATCH, LIBRARY, record, report, run, traces
from recording import (
    BAD_SYSTEM,
    FAKE,
    LOSS_DISK,
    STEPS,
    only_trace,
    running,
    steps,
    timed_counts,
    wait_for_launches,
    wait_until,
)

GIB = 2**30
# Each of these bursts fits in the queues, and the pause lets them drain.
THREE_BURSTS = " sleep=650 ".join(["launch=20000"] * 3)


def assert_one_line(stderr, cause):
    assert re.fullmatch(f"kwatch: cannot write the trace in .*{cause}.*\n", stderr)


def assert_all_accounted_for(folder, launches):
    result = report(folder)
    assert result["lost"] > 0 and result["launches"] + result["lost"] == launches


def test_the_name_says_whose_trace_it_is_and_only_the_owner_reads_it(tmp_path):
    steps(tmp_path, "launch=1", env=FAKE | {"RANK": 3, "WORLD_SIZE": 4}, umask=0)
    (path,) = traces(tmp_path)
    host = re.escape(socket.gethostname())
    assert re.fullmatch(rf"steps-{host}-\d+-\d{{8}}T\d{{6}}-rank3\.kwatch", path.name)
    started = datetime.strptime(path.name.split("-")[-2], "%Y%m%dT%H%M%S").replace(
        tzinfo=timezone.utc
    )
    assert timedelta(0) <= datetime.now(timezone.utc) - started < timedelta(minutes=10)
    assert path.stat().st_mode & 0o777 == 0o600


def test_an_odd_program_name_gives_a_plain_file_name(tmp_path):
    program = shutil.copy(STEPS, tmp_path / ("-a b\n\x1b" + "x" * 200))
    record(tmp_path, program, "launch=1", env=FAKE)
    (path,) = traces(tmp_path)
    assert re.fullmatch(r"_a_b__x{34}-[\w.-]+", path.name)


@pytest.mark.parametrize("setting", ["", "made/for/it"])
def test_the_folder_counts_from_where_the_program_started(tmp_path, setting):
    steps(tmp_path, "chdir=/ launch=5", env=FAKE | {"KWATCH_DIR": setting})
    assert timed_counts(tmp_path / setting) == [5]


def test_no_file_is_overwritten_and_no_link_followed(tmp_path):
    target = tmp_path / "target"
    with running(tmp_path, STEPS, "wait", "launch=5", env=FAKE) as process:
        stem, now = f"steps-{socket.gethostname()}-{process.pid}", datetime.now(timezone.utc)
        taken = [
            tmp_path / f"{stem}-{now + timedelta(seconds=s):%Y%m%dT%H%M%S}.kwatch"
            for s in range(120)
        ]
        for path in taken[::2]:
            path.write_text("mine")
        for path in taken[1::2]:
            path.symlink_to(target)
    assert not target.exists() and {path.read_text() for path in taken[::2]} == {"mine"}
    (trace,) = set(traces(tmp_path)) - set(taken)
    assert report(trace)["launches"] == 5


def test_a_deleted_trace_is_made_anew(tmp_path):
    with running(tmp_path, STEPS, "launch=100", "wait", "launch=5", env=FAKE) as process:
        wait_for_launches(tmp_path, 100)
        traces(tmp_path)[0].unlink()
    assert process.errors == "" and timed_counts(tmp_path) == [5]


def test_a_size_limit_makes_parts_that_open_alone_and_together(tmp_path):
    words = " fail_to_exec ".join(["launch=2000"] * 20)
    steps(tmp_path, words, env=FAKE | {"KWATCH_MAX_SIZE": "16K"})
    parts = traces(tmp_path)
    assert len(parts) > 1
    for number, part in enumerate(parts, 1):
        assert part.name.endswith(f".part{number:04}.kwatch") and part.stat().st_size <= 16 * 1024
        assert {"kwatch", "pid"} <= {fact["key"] for fact in trace_format.read(part)["facts"]}
    assert sum(timed_counts(tmp_path)) == 40000
    together = report(tmp_path)
    assert (together["launches"], together["lost"]) == (40000, 0)


def test_only_the_newest_parts_are_kept(tmp_path):
    words = " fail_to_exec ".join(["launch=2000"] * 20)
    steps(tmp_path, words, env=FAKE | {"KWATCH_MAX_SIZE": "4 kB", "KWATCH_MAX_PARTS": 2})
    older, newer = (int(path.stem[-4:]) for path in traces(tmp_path))
    assert 1 < older == newer - 1


def test_a_number_of_parts_alone_makes_parts(tmp_path):
    assert steps(tmp_path, "launch=5", env=FAKE | {"KWATCH_MAX_PARTS": 2}).stderr == ""
    assert [path.suffixes[-2] for path in traces(tmp_path)] == [".part0001"]


@pytest.mark.parametrize(
    "name, value",
    [("TIMER", "cuda"), ("BUDGET", "0.01"), ("MAX_SIZE", "10 apples"), ("MAX_PARTS", "-1")],
)
def test_a_setting_that_makes_no_sense_is_named_and_ignored(tmp_path, name, value):
    done = steps(tmp_path, "launch=5", env=FAKE | {f"KWATCH_{name}": value})
    assert re.fullmatch(f"kwatch: KWATCH_{name}={value} is ignored: it must be .*\n", done.stderr)
    assert timed_counts(tmp_path) == [5]


def test_an_unwritable_folder_costs_one_line(tmp_path):
    (tmp_path / "file").touch()
    done = steps(tmp_path, THREE_BURSTS, env=FAKE | {"KWATCH_DIR": "file/traces"})
    assert_one_line(done.stderr, "file/traces: Not a directory")


def test_a_warning_into_a_broken_pipe_kills_nobody(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    settings = FAKE | {"LD_PRELOAD": LIBRARY, "KWATCH_DIR": tmp_path, "KWATCH_TIMER": "wrong"}
    status = subprocess.call([STEPS, "launch=1"], env=settings, stderr=writer)
    os.close(writer)
    assert status == 0


def test_a_file_size_limit_kills_nobody_and_its_losses_are_counted(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (16384, 16384))

    done = steps(tmp_path, THREE_BURSTS, env=FAKE, preexec_fn=limit)
    assert_one_line(done.stderr, "File too large")
    assert_all_accounted_for(tmp_path, 60000)
    assert {loss["reason"] for loss in only_trace(tmp_path)["losses"]} == {LOSS_DISK}


def on_a_small_disk(folder, size, script):
    """Runs a script in `folder`, with a real file system of that size as small/."""
    private = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    mount = f"mount -t tmpfs -o size={size} tmpfs small"
    (folder / "small").mkdir()
    if run(*private, mount, status=None, cwd=folder).returncode:
        pytest.skip("this user cannot mount a small file system in a namespace")
    return run(*private, f"{mount}; {script}", env=FAKE | {"KWATCH_DIR": "small"}, cwd=folder)


@pytest.mark.parametrize("setting", ["", "KWATCH_MAX_SIZE=4K"])
def test_the_program_can_still_write_on_a_disk_that_traces_would_fill(tmp_path, setting):
    done = on_a_small_disk(
        tmp_path,
        "2m",
        f"""head -c 1880k /dev/zero >small/data
        {setting} LD_PRELOAD={LIBRARY} {STEPS} {" fail_to_exec ".join(["launch=10000"] * 20)}
        head -c 102k /dev/zero >small/checkpoint
        cp small/*.kwatch .""",
    )
    assert_one_line(done.stderr, "leaves free")
    assert report(tmp_path)["launches"] > 0
    assert_all_accounted_for(tmp_path, 200000)


def test_run_refuses_a_disk_that_is_down_to_its_reserve(tmp_path):
    script = f"head -c 1000k /dev/zero >small/data; {KWATCH} run echo ran || echo $?"
    done = on_a_small_disk(tmp_path, "1m", script)
    assert done.stdout == "2\n" and "leaves free" in done.stderr


def set_disk(folder, size, free):
    (folder / "new_size").write_text(f"{size // 4096} {free // 4096}")
    (folder / "new_size").replace(folder / "disk_size")


@pytest.mark.parametrize("size, reserve", [(20 * GIB, GIB), (2**20 * GIB, 10 * GIB)])
def test_a_trace_stops_at_the_reserve(tmp_path, size, reserve):
    room = 48 * 1024
    set_disk(tmp_path, size, reserve + room)
    done = steps(tmp_path, " fail_to_exec ".join(["launch=5000"] * 24), env=BAD_SYSTEM)
    assert_one_line(done.stderr, "leaves free")
    assert room / 4 < traces(tmp_path)[0].stat().st_size <= room
    assert_all_accounted_for(tmp_path, 120000)


def test_a_run_that_starts_in_the_reserve_leaves_only_its_count(tmp_path):
    set_disk(tmp_path, 20 * GIB, GIB // 2)
    assert_one_line(steps(tmp_path, THREE_BURSTS, env=BAD_SYSTEM).stderr, "leaves free")
    assert traces(tmp_path)[0].stat().st_size <= 4096
    result = report(tmp_path)
    assert result["lost_by_reason"] == {"disk": 60000}
    assert (
        "all launches were lost" in result["verdict"] and "the disk was full" in result["notes"][0]
    )


def test_a_disk_that_tells_no_size_has_no_reserve(tmp_path):
    set_disk(tmp_path, 0, 0)
    assert steps(tmp_path, "launch=5", env=BAD_SYSTEM).stderr == ""
    assert timed_counts(tmp_path) == [5]


def test_recording_resumes_each_time_the_reserve_is_free_and_says_so_once(tmp_path):
    def seen():
        result = report(tmp_path)
        return result["launches"] + result["lost"]

    with running(
        tmp_path, STEPS, *("wait launch=100 " * 5 + "wait").split(), env=BAD_SYSTEM
    ) as process:
        for turn in range(1, 6):
            set_disk(tmp_path, 20 * GIB, 2 * GIB if turn % 2 else GIB)
            print(file=process.stdin, flush=True)
            wait_until(lambda wanted=100 * turn: traces(tmp_path) and seen() == wanted)
    assert_one_line(process.errors, "leaves free")
    assert (report(tmp_path)["launches"], seen()) == (300, 500)


def test_recording_resumes_when_the_disk_has_room_again(tmp_path):
    words = "launch=100 wait launch=20 wait launch=3".split()
    with running(tmp_path, STEPS, *words, env=BAD_SYSTEM) as process:
        wait_for_launches(tmp_path, 100)
        (tmp_path / "disk_full").touch()
        print(file=process.stdin, flush=True)
        assert_one_line(process.stderr.readline(), "No space left")
        (tmp_path / "disk_full").unlink()
    assert process.errors == ""
    result = report(tmp_path)
    assert result["launches"] >= 103 and result["launches"] + result["lost"] == 123


def test_a_slow_disk_holds_nobody_up_and_its_losses_are_counted(tmp_path):
    (tmp_path / "disk_slow").touch()
    words = f"show=VmHWM {' sleep=50 '.join(['launch=50000'] * 10)} show=VmHWM wait".split()
    with running(tmp_path, STEPS, *words, env=BAD_SYSTEM) as process:
        before_kib, after_kib = (int(process.stdout.readline()) for _ in range(2))
        assert_one_line(process.stderr.readline(), "too slow")
        (tmp_path / "disk_slow").unlink()
    assert after_kib - before_kib < 32 * 1024 and process.errors == ""
    assert_all_accounted_for(tmp_path, 500000)


def test_a_disk_that_never_answers_does_not_prevent_the_exit(tmp_path):
    (tmp_path / "disk_slow").touch()
    assert_one_line(steps(tmp_path, "launch=5", env=BAD_SYSTEM, timeout=60).stderr, "too slow")
