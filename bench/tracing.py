"""What one call costs, entry and exit together, in a loop that calls an empty function."""

from __future__ import annotations

import statistics
from pathlib import Path

from bench.context import DEADLINE_S, Bench, scratch_folder, succeeded
from tests.runtimes.languages import dmtracedump_counts
from tests.support.markdown import print_header, print_row
from tests.support.profilers import Command, output_of
from tests.support.running import run

ROUNDS = 7
CLOCKS = ("wall", "thread-cpu", "dual")


def run_calls(bench: Bench, folder: Path, clock: str | None) -> tuple[float, int]:
    command = Command([bench.program("calls")])
    if clock:
        command = command.under(bench.command, "record", "-o", clock, "--mode", "trace", "--clock", clock, "--")
    ns, calls = succeeded(run(command, folder, DEADLINE_S)).out.split()
    return float(ns), int(calls)


def measure(bench: Bench) -> None:
    with scratch_folder() as folder:
        runs = [{clock: run_calls(bench, folder, clock) for clock in (None, *CLOCKS)} for _ in range(ROUNDS)]
        print_header(["Clock", f"ns a call, median of {ROUNDS}", "At most 60", "dmtracedump's count is the program's"])
        print_row(["not traced", f"{statistics.median(each[None][0] for each in runs):.1f}", "", ""])
        for clock in CLOCKS:
            ns = statistics.median(each[clock][0] for each in runs)
            output_of(bench.command, "export", folder / clock, "-o", folder / "calls.trace")
            is_exact = dmtracedump_counts(folder / "calls.trace")["empty"] == runs[-1][clock][1]
            print_row([clock, f"{ns:.1f}", bench.verdict("tracing: cost", ns <= 60) if clock == "wall" else "",
                       bench.verdict(f"tracing: counts by the {clock} clock", is_exact)])
