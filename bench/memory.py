"""Resident memory added to a program, the pages that it shares with `strobo record` included."""

from __future__ import annotations

from bench.context import DEADLINE_S, Bench, peer_cell, scratch_folder, succeeded
from tests.support.markdown import print_header, print_row
from tests.support.profilers import Command, Perf, Profiler
from tests.support.running import run

FIXED_KIB, KIB_A_THREAD = 8 * 1024, 64
# Threads, the turns of each, and the rate. Each run takes 10 to 30 s.
CROWDS = ((1, 24_000, 1000), (1, 24_000, 10_000), (10, 3200, 10_000), (100, 320, 1000), (1000, 32, 1000),
          (10_000, 8, 1000))


def resident_kib(command: Command, profiler: Profiler | None, rate: int) -> list[int]:
    with scratch_folder() as folder:
        wrapped = profiler.wrap(command, folder, rate) if profiler else command
        return [int(line) for line in succeeded(run(wrapped, folder, DEADLINE_S)).out.split()]


def measure(bench: Bench) -> None:
    peers = [peer for peer in bench.peers if not isinstance(peer, Perf)]  # Its buffers are in its own process.
    print_header(["Threads", "Hz", "MiB after each quarter of the run", "At most", "", *(peer.name for peer in peers)])
    for threads, turns, rate in CROWDS:
        command = Command([bench.program("crowd"), str(threads), str(turns)])
        [*_, alone] = resident_kib(Command([bench.program("crowd"), str(threads), "4"]), None, rate)
        added = [each - alone for each in resident_kib(command, bench.strobo, rate)]
        limit = FIXED_KIB + KIB_A_THREAD * threads
        print_row([
            str(threads), str(rate), ", ".join(f"{each / 1024:.1f}" for each in added), f"{limit / 1024:.1f}",
            bench.verdict(f"memory: {threads} threads at {rate} Hz", max(added) <= limit),
            *(peer_cell(peer, lambda p: f"{(max(resident_kib(command, p, rate)) - alone) / 1024:.1f}")
              if threads in (10, 1000) else "" for peer in peers),
        ])
