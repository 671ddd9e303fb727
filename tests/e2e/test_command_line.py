"""What all commands share: help, bad usage, and the terminal."""

import os
import pty
import re
import subprocess

import made_runs
import pytest
from harness import KWATCH, kwatch


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    path = tmp_path_factory.mktemp("run") / "run.kwatch"
    return made_runs.write(path, 2, {"gemm": made_runs.steady})


def on_terminal(*arguments, **variables):
    ours, theirs = pty.openpty()
    environment = {k: v for k, v in os.environ.items() if k != "NO_COLOR"} | {"TERM": "xterm"}
    subprocess.run([KWATCH, *arguments], stdout=theirs, env=environment | variables, check=True)
    output = os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    return output


def test_the_version_is_shown():
    assert re.fullmatch(r"kwatch \d+\.\d+\.\d+\n", kwatch("--version").stdout)


def test_every_command_has_help_that_fits_the_screen():
    overview = kwatch("--help").stdout
    commands = re.findall(r"^  (\w+)  ", overview.split("Options:")[0], re.MULTILINE)
    assert {"run", "report", "watch"} <= set(commands)
    for command in commands:
        text = kwatch(command, "--help").stdout
        assert text == kwatch("help", command).stdout == kwatch(command, "-h").stdout
        assert text.startswith(f"Usage: kwatch {command}")
        assert max(map(len, text.splitlines())) <= 100


def test_no_command_gets_the_overview_as_an_error():
    done = kwatch(status=2)
    assert (done.stdout, done.stderr) == ("", kwatch("--help").stdout)


@pytest.mark.parametrize(
    "arguments, complaint",
    [
        (["reprot"], "no command 'reprot'"),
        (["--json"], "no option '--json'"),
        (["report", "--jason"], "no option '--jason'"),
        (["report", "-x"], "no option '-x'"),
        (["report", "--html"], "--html needs its FILE"),
        (["report", "--json=yes"], "--json takes no value"),
        (["report", "--f", "1"], "'--f' is short for more than one option"),
        (["run"], "expected -- PROGRAM"),
        (["help", "run", "report"], "did not expect 'report'"),
        (["report", "\x1b[2Jgone\n.kwatch"], "\\x1b[2Jgone\\x0a.kwatch: No such file"),
    ],
)
def test_bad_usage_gets_one_line(arguments, complaint):
    done = kwatch(*arguments, status=2)
    assert done.stdout == ""
    assert done.stderr.count("\n") == 1 and complaint in done.stderr


@pytest.mark.parametrize("options", [[], ["--json"], ["-o", "-"]])
def test_a_failed_write_to_stdout_is_noticed(trace, options):
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [KWATCH, "report", *options, trace], stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert done.returncode == 2
    assert done.stderr == "kwatch: standard output: cannot write: No space left on device\n"


def test_colour_is_only_for_terminals_that_want_it(trace):
    assert b"\x1b[" in on_terminal("report", trace)
    assert b"\x1b" not in on_terminal("report", trace, NO_COLOR="1")
    assert b"\x1b" not in on_terminal("report", trace, TERM="dumb")
    assert b"\x1b" not in on_terminal("report", "--json", trace)
    assert "\x1b" not in kwatch("report", trace).stdout
