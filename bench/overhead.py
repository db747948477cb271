"""Percent added to a whole run's elapsed time and CPU time, with the profiler's own threads and processes."""

from __future__ import annotations

import os
import random
from statistics import median

from bench.context import Bench, scratch_folder
from bench.costs import Cost, Estimate, cost_of
from bench.real_programs import PROGRAMS, Workload
from tests.support.markdown import print_header, print_row
from tests.support.profilers import Profiler

RATES_HZ = (100, 1000, 10_000)
ROUNDS = int(os.environ.get("STROBO_BENCH_ROUNDS", "9"))
# Time in the kernel is sampled more slowly by all but perf.
LEAST_SHARE_OF_RATE = 0.6

Contender = tuple[Profiler | None, int]
ALONE: Contender = (None, 0)


def interleaved_costs(workload: Workload, profilers: list[Profiler]) -> tuple[dict[Contender, list[Cost]],
                                                                              dict[Contender, float]]:
    """The costs of those that reach their rate, and every one's samples for each second of the program's CPU time."""
    contenders = [ALONE, *((each, rate) for rate in RATES_HZ for each in profilers)]
    costs: dict[Contender, list[Cost]] = {each: [] for each in contenders}
    counts: dict[Contender, int] = {}
    reached: dict[Contender, float] = {}
    orders = random.Random(1)
    for index in range(ROUNDS):
        for profiler, rate in orders.sample(list(costs), len(costs)):
            with scratch_folder() as folder:
                costs[profiler, rate].append(cost_of(workload, folder, profiler, rate))
                if profiler and index == 0:
                    counts[profiler, rate] = profiler.sample_count(folder)
        if index == 0:
            reached = {each: count / costs[each][0].cpu_s for each, count in counts.items()}
            for (profiler, rate), hz in reached.items():
                if hz < LEAST_SHARE_OF_RATE * rate and profiler is not profilers[0]:
                    del costs[profiler, rate]
    return costs, reached


def percent_more(costs: list[Cost], than: list[Cost], field: str) -> list[float]:
    return [100 * (getattr(one, field) / getattr(other, field) - 1) for one, other in zip(costs, than)]


def measure(bench: Bench) -> None:
    print(f"\nEach cell is elapsed / CPU, as medians of {ROUNDS} rounds in a shuffled order.")
    print_header(["Program", "Hz", "Strobo's samples a second", "Strobo", *bench.peer_names,
                  "Beyond the best peer, with 95% intervals", "None"])
    for program in ("sqlite3", "cc1plus", "redis-server"):
        costs, reached = interleaved_costs(PROGRAMS[program], [bench.strobo, *bench.peers])
        for rate in RATES_HZ:
            own = costs[bench.strobo, rate]
            cells = [
                " / ".join(f"{median(percent_more(costs[each, rate], costs[ALONE], field)):+.1f}"
                           for field in ("elapsed_s", "cpu_s"))
                if (each, rate) in costs else f"only {reached[each, rate]:.0f} Hz"
                for each in (bench.strobo, *bench.peers)
            ]
            rivals = [costs[peer, rate] for peer in bench.peers if (peer, rate) in costs]
            gaps = [max((Estimate.of(percent_more(own, rival, field)) for rival in rivals), key=lambda gap: gap.median)
                    for field in ("elapsed_s", "cpu_s") if rivals]
            verdict = bench.verdict(f"overhead: {program} at {rate} Hz", all(gap.median <= 0 for gap in gaps))
            print_row([f"{program}, {median(cost.elapsed_s for cost in costs[ALONE]):.1f} s", str(rate),
                       f"{reached[bench.strobo, rate]:.0f}", *cells,
                       " / ".join(f"{gap.median:+.1f} ({gap.low:+.1f} to {gap.high:+.1f})" for gap in gaps),
                       verdict if gaps else "no peer"])
