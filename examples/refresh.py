"""Runs the commands of the walk-throughs, and writes their output back into the pages.

In a `console` block, a line that starts with "$ " is a command, and the other lines are replaced.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("KWATCH_BUILD", HERE.parent / "build")).resolve()
BLOCK = re.compile(r"(?<=^```console\n).*?(?=^```$)", re.MULTILINE | re.DOTALL)


def transcript(block: re.Match[str]) -> str:
    environment = os.environ | {"PATH": f"{BUILD}{os.pathsep}{os.environ['PATH']}"}
    return "".join(
        f"$ {command}\n"
        + subprocess.check_output(["sh", "-c", command], cwd=HERE, env=environment, text=True)
        for command in re.findall(r"^\$ (.*)", block[0], re.MULTILINE)
    )


if __name__ == "__main__":
    for page in [Path(name) for name in sys.argv[1:]] or HERE.glob("*.md"):
        page.write_text(BLOCK.sub(transcript, page.read_text()))
