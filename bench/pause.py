"""Median pause at 10 kHz, as a ratio to an empty handler on a perf clock."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench.context import DEADLINE_S, Bench, peer_cell, scratch_folder, succeeded
from tests.support.markdown import print_header, print_row
from tests.support.profilers import Command, Gperftools, Profiler, Stack, ToolFailed
from tests.support.running import run

RATE_HZ = 10_000
ROUND_S = 0.05
ROUNDS = 31
PEER_ROUNDS = 7
NO_PROGRESS_S = 10
# A profiler could shorten its pauses by taking fewer samples.
LEAST_SHARE_OF_PAUSES = 0.85
STACKS = ((64, False, 1.10), (512, False, 1.35), (64, True, 1.20), (512, True, 1.90))  # Frames, changing, target.


@dataclass(frozen=True)
class Round:
    pauses_per_s: float
    median_us: float


def one_round(command: Command, profiler: Profiler, deadline_s: float) -> Round:
    with scratch_folder() as folder:
        # gperftools passes the kernel's tick rate only on its wall timer.
        command = profiler.wrap(command, folder, RATE_HZ, wall=isinstance(profiler, Gperftools))
        fields = succeeded(run(command, folder, deadline_s)).out.split()
    return Round(float(fields[0]), float(fields[1]))


class Floor(Profiler):
    """Takes the interrupts of one of floor.cpp's sources, and does nothing with them."""

    name = "an empty handler"

    def __init__(self, bench: Bench, source: str, **settings: str) -> None:
        self.settings = {"FLOOR_SOURCE": source, "LD_LIBRARY_PATH": str(bench.program("")), **settings}

    def wrap(self, command: Command, folder: Path, rate: int, wall: bool = False) -> Command:
        return command.preloading("libfloor.so", FLOOR_HZ=str(rate), **self.settings)

    def stacks(self, folder: Path, metric: str = "samples") -> list[Stack]:
        return []


def paired_rounds(bench: Bench, command: Command, profiler: Profiler, count: int) -> list[tuple[Round, Round]]:
    """(floor, profiled) pairs. The machine drifts, so each pair is run back to back, in alternating order."""
    floor = Floor(bench, "perf")
    deadline_s = DEADLINE_S if profiler is bench.strobo else NO_PROGRESS_S
    pairs = []
    for index in range(count):
        before = one_round(command, floor, DEADLINE_S) if index % 2 else None
        profiled = one_round(command, profiler, deadline_s)
        pairs.append((before or one_round(command, floor, DEADLINE_S), profiled))
    return pairs


def median_ratio(pairs: list[tuple[Round, Round]]) -> float:
    if not all(floor.median_us for floor, _ in pairs):
        raise ToolFailed("the empty handler caused no pauses")
    if not median(profiled.median_us for _, profiled in pairs):
        raise ToolFailed("no pause was short enough to be counted")
    return median(profiled.median_us / floor.median_us for floor, profiled in pairs)


def measure(bench: Bench) -> None:
    print_header(["Stack", "Empty handler, µs", "Pauses a second", "Strobo", "At most", "", *bench.peer_names])
    for frames, changing, target in STACKS:
        name = f"{frames} frames{', changing' if changing else ''}"
        command = Command([bench.program("pause"), str(frames), str(ROUND_S), *["changing"] * changing])
        pairs = paired_rounds(bench, command, bench.strobo, ROUNDS)
        ratio = median_ratio(pairs)
        rate = median(profiled.pauses_per_s for _, profiled in pairs)
        floor_rate = median(floor.pauses_per_s for floor, _ in pairs)
        verdict = bench.verdict(f"pause: {name}", ratio <= target and rate >= LEAST_SHARE_OF_PAUSES * floor_rate)
        peers = [
            peer_cell(peer, lambda p: f"{median_ratio(paired_rounds(bench, command, p, PEER_ROUNDS)):.2f}")
            for peer in bench.peers
        ]
        floor_us = median(floor.median_us for floor, _ in pairs)
        print_row([name, f"{floor_us:.1f}", f"{rate:.0f}", f"{ratio:.2f}", f"{target:.2f}", verdict, *peers])
