"""Scripts that time their own 60/30/10 split, and what sampling costs Lua."""

from __future__ import annotations

import re
import statistics

from bench.context import DEADLINE_S, DEFAULT_RATE_HZ, Bench, scratch_folder, succeeded
from tests.runtimes.languages import lua, split
from tests.support.markdown import print_header, print_row
from tests.support.profilers import Command
from tests.support.running import run

SECONDS = 5
ROUNDS = 41
LUA_WORKLOAD = "bench/workloads/trees.lua"


def measure_split(bench: Bench, language: str) -> None:
    with scratch_folder() as folder:
        command = bench.strobo.wrap(split(bench.build, language, SECONDS), folder, DEFAULT_RATE_HZ)
        lines = succeeded(run(command, folder, DEADLINE_S)).out.splitlines()
        stacks = bench.strobo.stacks(folder, "wall")
        info = bench.strobo.info(folder)
    shares = {name: float(percent) for name, percent in map(str.split, lines)}
    weights = {name: sum(stack.weight for stack in stacks if re.search(rf"\b{name}\b", " ".join(stack.frames)))
               for name in shares}
    error = max(abs(100 * weights[name] / sum(weights.values()) - share) for name, share in shares.items())
    whole, cut = (info["stacks"][key] + info["waiting_stacks"][key] for key in ("whole", "cut"))
    share = 100 * whole / (whole + cut)
    print_row([language, f"{error:.1f}", bench.verdict(f"runtimes: {language}'s split", error <= 3),
               f"{share:.2f}%", bench.verdict(f"runtimes: {language}'s stacks", share >= 99)])


def measure_lua_cost(bench: Bench) -> None:
    """The script prints its own elapsed time, so that loading and saving do not count."""
    script = bench.source / LUA_WORKLOAD
    with scratch_folder() as folder:
        def seconds(command: Command) -> float:
            return float(succeeded(run(command, folder, DEADLINE_S)).out)

        plain = lua(bench.build, script, with_strobo=False)
        commands = {"The module loaded, and no profiler": lua(bench.build, script),
                    "Sampled at 1 kHz": bench.strobo.wrap(lua(bench.build, script), folder, DEFAULT_RATE_HZ)}
        ratios: dict[str, list[float]] = {name: [] for name in commands}
        for _ in range(ROUNDS):
            for name, command in commands.items():
                ratios[name].append(seconds(command) / seconds(plain))
    print_header(["Lua", f"Slowdown, median of {ROUNDS} pairs", "At most 5%"])
    for name, values in ratios.items():
        slowdown = 100 * (statistics.median(values) - 1)
        print_row([name, f"{slowdown:.1f}%", bench.verdict(f"runtimes: Lua's cost ({name})", slowdown <= 5)])


def measure(bench: Bench) -> None:
    print_header(["Runtime", "Error in points", "At most 3", "Whole stacks", "At least 99%"])
    for language in ("Lua", "Node.js", "JVM", "CPython"):
        measure_split(bench, language)
    measure_lua_cost(bench)
