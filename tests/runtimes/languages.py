"""How to run the scripts here in each real runtime, for the tests and the benchmark."""

from __future__ import annotations

import re
from pathlib import Path

from tests.support.profilers import Command, output_of

SCRIPTS = Path(__file__).resolve().parent / "scripts"
TOOLS = SCRIPTS.parents[2] / "build-tools"
NODE, PYTHON = TOOLS / "node/bin/node", TOOLS / "python/bin/python3"


def lua(build: Path, *words: str | Path, with_strobo: bool = True) -> Command:
    modules = f"{build}/lib/lua/5.4/?.so;{build}/tests/runtimes/scripts/?.so"
    return Command(["lua5.4", *(["-l", "strobo"] if with_strobo else []), *words], {"LUA_CPATH": modules})


def split(build: Path, language: str, seconds: float) -> Command:
    """It prints the shares of its functions sixty, thirty and ten."""
    return {
        "Lua": lua(build, SCRIPTS / "split.lua", str(seconds)),
        "Node.js": Command([NODE, SCRIPTS / "split.js", str(seconds)]),
        "JVM": Command(["java", "-cp", build / "tests/runtimes/scripts", "Split", str(seconds)]),
        "CPython": Command([PYTHON, SCRIPTS / "split.py", str(seconds)]),
    }[language]


def dmtracedump_counts(trace: Path) -> dict[str, int]:
    """Its line for a method has its calls, and then those that were recursive."""
    lines = re.findall(r"^\[\d+\] +[\d.]+% +(\d+)\+(\d+) +\d+ +\S*?\.([^.\s]+) \(\)",
                       output_of("dmtracedump", trace), re.M)
    return {name: int(calls) + int(recursive) for calls, recursive, name in lines}
