"""How often strobo diff is wrong, over 40 comparisons with five recordings a side, each of about a second."""

from __future__ import annotations

import json
from pathlib import Path
from statistics import median
from typing import Any

from bench.context import DEADLINE_S, Bench, scratch_folder, succeeded
from tests.support.markdown import print_header, print_row
from tests.support.profilers import Command, ToolFailed
from tests.support.running import run

COMPARISONS = 40
RUNS = 5
MOST_TRIPS = 2
FEWEST_FOUND = 36
GATE_FAILED = 3
SLOWED = "(anonymous namespace)::fourth"


def record_sides(bench: Bench, folder: Path) -> None:
    """They take turns, as docs/comparing.md advises."""
    for index in range(RUNS):
        for side, extra in (("before", "0"), ("same", "0"), ("slower", "20")):
            (folder / side).mkdir(exist_ok=True)
            argv: list[str | Path] = [bench.command, "record", "-o", f"{side}/{index}.strobo", "--"]
            succeeded(run(Command([*argv, bench.program("five_parts"), extra]), folder, DEADLINE_S))


def compare(bench: Bench, folder: Path, after: str) -> tuple[bool, Any]:
    outcome = run(Command([bench.command, "diff", "before", after, "--json", "--fail-above=5%"]), folder, DEADLINE_S)
    if outcome.status not in (0, GATE_FAILED):
        raise ToolFailed(outcome.err)
    return outcome.status == GATE_FAILED, json.loads(outcome.out)


def measure(bench: Bench) -> None:
    trips = false_changes = found = 0
    shares = []
    for _ in range(COMPARISONS):
        with scratch_folder() as folder:
            record_sides(bench, folder)
            tripped, same = compare(bench, folder, "same")
            slower = compare(bench, folder, "slower")[1]
        trips += tripped
        false_changes += bool(same["functions"])
        for first in slower["functions"][:1]:
            if first["name"] == SLOWED and first["self"]["relative_change"] > 0:
                found += 1
                shares.append(first["self"]["before"] / slower["total"]["before"])

    print_header(["Comparison", "Outcome", f"Of {COMPARISONS}", "Target", ""])
    print_row(["With itself", "`--fail-above 5%` trips", str(trips), f"at most {MOST_TRIPS}",
               bench.verdict("false alarms", trips <= MOST_TRIPS)])
    print_row(["With itself", "Some function is listed as changed", str(false_changes), "", ""])
    print_row([f"A function with {median(shares or [0]):.0%} of the time does 20% more", "It is named first",
               str(found), f"at least {FEWEST_FOUND}", bench.verdict("slower function", found >= FEWEST_FOUND)])
