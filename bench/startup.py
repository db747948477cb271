"""Milliseconds added between posix_spawn and main."""

from __future__ import annotations

from statistics import median

from bench.context import DEADLINE_S, DEFAULT_RATE_HZ, Bench, peer_cell, scratch_folder, succeeded
from tests.support.markdown import print_header, print_row
from tests.support.profilers import Command, Profiler
from tests.support.running import run

ROUNDS = 7
TARGET_MS = 5


def startup_ms(command: Command, profiler: Profiler | None) -> float:
    with scratch_folder() as folder:
        if profiler:
            command = profiler.wrap(command, folder, DEFAULT_RATE_HZ)
        return median(map(int, succeeded(run(command, folder, DEADLINE_S)).out.split())) / 1e6


def added_ms(bench: Bench, profiler: Profiler) -> float:
    command = Command([bench.program("startup")])
    return median(startup_ms(command, profiler) - startup_ms(command, None) for _ in range(ROUNDS))


def measure(bench: Bench) -> None:
    print_header(["Strobo", f"At most {TARGET_MS}", *bench.peer_names])
    added = added_ms(bench, bench.strobo)
    peers = [peer_cell(peer, lambda p: f"{added_ms(bench, p):.2f}") for peer in bench.peers]
    print_row([f"{added:.2f}", bench.verdict("start-up", added <= TARGET_MS), *peers])
