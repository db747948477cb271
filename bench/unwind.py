"""Nanoseconds per frame, against libunwind."""

from bench.context import DEADLINE_S, Bench, succeeded
from tests.support.markdown import print_header, print_row
from tests.support.profilers import Command
from tests.support.running import run


def measure(bench: Bench) -> None:
    lines = succeeded(run(Command([bench.program("unwind_bench")]), bench.build, DEADLINE_S)).out.splitlines()
    print_header(["Walk", "ns a frame"])
    for line in lines:
        name, nanoseconds = line.rsplit(maxsplit=1)
        print_row([f"`{name}`", nanoseconds])
