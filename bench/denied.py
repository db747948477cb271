"""Total CPU time against getrusage, with perf_event_open denied.

A peer counts each sample as one interval, which is too little above the rate of the kernel's tick. So each is run at
Strobo's 1 kHz and at its own default of 100 Hz, and the smaller error is shown. perf itself cannot run."""

from __future__ import annotations

import re
from pathlib import Path

from bench.context import DEADLINE_S, DEFAULT_RATE_HZ, Bench, peer_cell, scratch_folder, succeeded
from bench.real_programs import PROGRAMS, Workload, Wrap
from tests.support.markdown import print_header, print_row
from tests.support.profilers import Command, Perf, Profiler, Strobo
from tests.support.running import run

TARGET_PERCENT = 3
PEER_RATES_HZ = (DEFAULT_RATE_HZ, 100)
# `times` prints what getrusage says of the shell and of its children.
TIMED = ("bash", "-c", '"$@" && LC_ALL=C times >times', "bash")


def truth_workload(bench: Bench, case: str) -> Workload:
    def workload(wrap: Wrap, folder: Path) -> None:
        succeeded(run(wrap(Command([bench.program("truth"), case])), folder, DEADLINE_S))

    return workload


def error_percent(bench: Bench, profiler: Profiler, workload: Workload, folder: Path, rate: int) -> float:
    def wrap(command: Command) -> Command:
        if isinstance(profiler, Strobo):  # The shell goes inside, or it would count `strobo record` too.
            return profiler.wrap(command.under(*TIMED), folder, rate).under(bench.program("deny_perf"))
        return profiler.wrap(command, folder, rate).launched_by(bench.program("deny_perf"), *TIMED)

    workload(wrap, folder)
    times = re.findall(r"(\d+)m([\d.]+)s", (folder / "times").read_text())
    true_s = sum(60 * int(minutes) + float(seconds) for minutes, seconds in times)
    weight_s = 1e-6 if isinstance(profiler, Strobo) else 1 / rate
    return 100 * (sum(stack.weight for stack in profiler.stacks(folder, "cpu")) * weight_s / true_s - 1)


def peer_error(bench: Bench, peer: Profiler, workload: Workload) -> str:
    errors = []
    for rate in PEER_RATES_HZ:
        with scratch_folder() as folder:
            errors.append(error_percent(bench, peer, workload, folder, rate))
    return f"{min(errors, key=abs):+.1f}%"


def measure(bench: Bench) -> None:
    workloads: dict[str, Workload] = {name: PROGRAMS[name] for name in ("sqlite3", "redis-server")}
    workloads |= {f"`{case}`": truth_workload(bench, case) for case in ("kernel", "short_threads")}
    peers = [peer for peer in bench.peers if not isinstance(peer, Perf)]
    print_header(["Program", "Source", "Strobo", f"Within {TARGET_PERCENT}%", *(peer.name for peer in peers)])
    for name, workload in workloads.items():
        with scratch_folder() as folder:
            error = error_percent(bench, bench.strobo, workload, folder, DEFAULT_RATE_HZ)
            source = bench.strobo.info(folder)["source"]
        verdict = bench.verdict(f"perf denied: {name}", abs(error) <= TARGET_PERCENT)
        cells = [peer_cell(peer, lambda p: peer_error(bench, p, workload)) for peer in peers]
        print_row([name, source, f"{error:+.1f}%", verdict, *cells])
