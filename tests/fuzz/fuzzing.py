"""Runs the fuzzer on one reader after another: fuzzing.py SECONDS [TARGET...].

Each target keeps its corpus and any failing input in build/fuzzing/TARGET. To run one again:
KWATCH_FUZZ=TARGET build/tests/fuzz/fuzz FILE.
"""

import os
import re
import subprocess
import sys

from fuzz.seeds import TARGETS
from harness import BUILD, ROOT

FUZZER = BUILD / "tests/fuzz/fuzz"


def dictionary():
    """The words that the readers look for, which are the short strings in their source."""
    source = "".join(path.read_text() for path in sorted(ROOT.glob("analyzer/input/**/*.c")))
    return "\n".join(sorted(set(re.findall(r'"\w[\w .]{0,32}"', source)))) + "\n"


def fuzz(target, folder, *options):
    corpus = folder / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(TARGETS[target]()):
        (corpus / f"seed-{number}").write_bytes(seed)
    (folder / "words").write_text(dictionary())
    limits = ["-max_len=16384", "-timeout=120", "-rss_limit_mb=2048", "-malloc_limit_mb=256"]
    return subprocess.run(
        [FUZZER, "-dict=words", "-print_final_stats=1", *limits, *options, "corpus"],
        cwd=folder,
        env=os.environ | {"KWATCH_FUZZ": target},
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
    )


def main(seconds, *targets):
    for target in targets or TARGETS:
        print(f"{target}: ", end="", flush=True)
        done = fuzz(target, BUILD / "fuzzing" / target, f"-max_total_time={seconds}")
        if done.returncode:
            sys.exit(done.stderr[-6000:])
        print(re.search(r"Done \d+ runs.*", done.stderr)[0], flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
