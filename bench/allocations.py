"""A loop that does little but allocate, 12 million times in three parts that count their own bytes; and Lua building
trees and strings, each of which comes from `malloc`."""

from __future__ import annotations

import re
import statistics
from pathlib import Path

from bench.context import DEADLINE_S, DEFAULT_RATE_HZ, Bench, scratch_folder, succeeded
from bench.runtimes import LUA_WORKLOAD
from tests.runtimes.languages import lua
from tests.support.markdown import print_header, print_row
from tests.support.profilers import Command, Strobo
from tests.support.running import run

ROUNDS = 15
PEER_ROUNDS = 3


def run_heap(command: Command, folder: Path) -> tuple[float, dict[str, int]]:
    out = succeeded(run(command, folder, DEADLINE_S)).out
    parts = {name: int(count) for name, count in re.findall(r"^bytes (\w+) (\d+)", out, re.M)}
    return float(re.findall(r"^(?:seconds )?([\d.]+)$", out, re.M)[0]), parts


def measure_over(bench: Bench, title: str, plain: Command, folder: Path) -> None:
    strobo = Strobo(bench.build, ["--features", "allocations"])
    ratios, peer_ratios, errors = [], [], []
    for number in range(ROUNDS):
        alone = run_heap(plain, folder)[0]
        seconds, parts = run_heap(strobo.wrap(plain, folder, DEFAULT_RATE_HZ), folder)
        ratios.append(seconds / alone)
        stacks = strobo.stacks(folder, "allocated")
        for name, true in parts.items():
            errors.append(100 * abs(sum(stack.weight for stack in stacks if name in stack.frames) / true - 1))
        if bench.peers and number < PEER_ROUNDS:
            peer_ratios.append(run_heap(plain.under("heaptrack", "-o", folder / "peer"), folder)[0] / alone)
    slowdown = 100 * (statistics.median(ratios) - 1)
    error = [f"{max(errors):.1f}%", bench.verdict(f"allocations: error, {title}", max(errors) <= 5)] if errors else []
    print_row([title, *(error or ["", ""]), f"{slowdown:.1f}%",
               bench.verdict(f"allocations: cost, {title}", slowdown <= 10),
               f"{100 * (statistics.median(peer_ratios) - 1):.0f}%" if peer_ratios else "not run"])


def measure(bench: Bench) -> None:
    print_header(["Program", "Worst error of a part", "At most 5%", f"Slowdown, median of {ROUNDS} pairs",
                  "At most 10%", "heaptrack's"])
    with scratch_folder() as folder:
        plain = Command([bench.program("heap")])
        measure_over(bench, "The loop, over glibc", plain, folder)
        measure_over(bench, "The loop, over jemalloc", plain.preloading("libjemalloc.so.2"), folder)
        measure_over(bench, "Lua, over glibc", lua(bench.build, bench.source / LUA_WORKLOAD, with_strobo=False), folder)
