"""CPU time added for each thread or process at 1 kHz, as their number and so the work grows."""

from __future__ import annotations

from pathlib import Path
from statistics import median

from bench.context import DEADLINE_S, DEFAULT_RATE_HZ, Bench, peer_cell, scratch_folder, succeeded
from bench.costs import cost_of
from bench.real_programs import Workload, Wrap
from tests.support.markdown import print_header, print_row
from tests.support.profilers import Command, Profiler
from tests.support.running import run

# A cost that grew with the square would be ten times as large in the next row.
MOST_GROWTH = 1.5


def threads(bench: Bench, count: int) -> Workload:
    def workload(wrap: Wrap, folder: Path) -> None:
        succeeded(run(wrap(Command([bench.program("crowd"), str(count), "4"])), folder, DEADLINE_S))

    return workload


def processes(_: Bench, count: int) -> Workload:
    def workload(wrap: Wrap, folder: Path) -> None:
        (folder / "Makefile").write_text(f"all: $(shell seq {count})\n$(shell seq {count}):\n\t@cksum /bin/bash\n")
        succeeded(run(wrap(Command(["make", "-j"])), folder, DEADLINE_S))

    return workload


def cpu_s(workload: Workload, profiler: Profiler | None) -> float:
    with scratch_folder() as folder:
        return cost_of(workload, folder, profiler, DEFAULT_RATE_HZ).cpu_s


def added_s(workload: Workload, profiler: Profiler, rounds: int) -> float:
    return median(cpu_s(workload, profiler) - cpu_s(workload, None) for _ in range(rounds))


def measure(bench: Bench) -> None:
    print_header(["Work", "Alone, ms each", "Strobo adds", "Grows no faster", *bench.peer_names])
    for name, make, counts in (("threads", threads, (10, 100, 1000, 10_000)),
                               ("processes of `make -j`", processes, (10, 100, 1000))):
        least = float("inf")
        for count in counts:
            workload = make(bench, count)
            rounds = 5 if count <= 1000 else 3
            each_ms = 1000 * added_s(workload, bench.strobo, rounds) / count
            least = min(least, each_ms)
            print_row([
                f"{count:,} {name}", f"{1000 * cpu_s(workload, None) / count:.2f}", f"{each_ms:.2f}",
                bench.verdict(f"scaling: {count} {name}", each_ms <= MOST_GROWTH * least),
                *(peer_cell(peer, lambda p: f"{1000 * added_s(workload, p, 3 if count < 1000 else 1) / count:.2f}")
                  for peer in bench.peers),
            ])
