"""Debian's redis-server under redis-benchmark on loopback, started by `strobo run`."""

from __future__ import annotations

import itertools
import os
import re
import socket
import statistics
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path

from bench.context import Bench, scratch_folder
from bench.costs import Estimate
from tests.support.markdown import print_header, print_row
from tests.support.processes import Tally, switches_by_thread, tally
from tests.support.profilers import Command, ToolFailed, output_of
from tests.support.running import started

GENERATIONS, ROUNDS = 8, 18
CYCLES, WARMING_CYCLES = 1000, 20
STARTS = 500
KINDS: dict[str, Sequence[str] | None] = {"alone": None, "idle": [], "ring": ["--ring", "16MB", "--rate", "100"]}


@dataclass(frozen=True)
class Redis:
    pid: int
    port: int

    def under_load(self, folder: Path) -> AbstractContextManager[subprocess.Popen[bytes]]:
        client = Command(["redis-benchmark", "-p", str(self.port), "-q", "-n", str(10**8), "-t", "set"])
        return started(client.under("taskset", "-c", "1"), folder, stdout=subprocess.DEVNULL)

    def seconds_a_request(self, folder: Path) -> float:
        """By the server's own count, which leaves out the client's start."""
        with self.under_load(folder):
            first = self.await_commands(self.counter("total_commands_processed") + 500)
            time.sleep(0.25)
            last = self.await_commands(0)
        return (last[0] - first[0]) / (last[1] - first[1])

    def await_commands(self, count: int) -> tuple[float, int]:
        while (done := self.counter("total_commands_processed")) < count:
            time.sleep(0.005)
        return time.monotonic(), done

    def counter(self, name: str) -> int:
        with socket.create_connection(("127.0.0.1", self.port)) as connection:
            connection.sendall(b"INFO stats\r\nQUIT\r\n")
            return int(re.findall(rf"{name}:(\d+)", connection.makefile().read())[0])


@contextmanager
def redis(bench: Bench, folder: Path, options: Sequence[str] | None) -> Iterator[Redis]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = Command(["redis-server", "--port", str(port), "--bind", "127.0.0.1", "--save", ""])
    if options is not None:
        command = command.under(bench.command, "run", "--dir", folder, *options, "--")
    with started(command.under("taskset", "-c", "0"), folder) as server:
        if not any(b"Ready to accept" in line for line in server.stdout or []):
            raise ToolFailed("redis-server did not start")
        yield Redis(server.pid, port)


def own_cpu_ns(pid: int) -> int:
    tasks = (Path(f"/proc/{pid}/task/{tid}") for tid in switches_by_thread(pid, "strobo"))
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks)


def measure_throughput(bench: Bench, folder: Path) -> None:
    """Two servers differ by their layout alone, so each generation has new ones."""
    costs: dict[str, list[float]] = {"idle": [], "ring": []}
    orders = itertools.cycle(itertools.permutations(KINDS))
    for _ in range(GENERATIONS):
        with ExitStack() as stack:
            servers = {kind: stack.enter_context(redis(bench, folder, options)) for kind, options in KINDS.items()}
            for _ in range(ROUNDS):
                seconds = {kind: servers[kind].seconds_a_request(folder) for kind in next(orders)}
                for kind, each in costs.items():
                    each.append(100 * (1 - seconds["alone"] / seconds[kind]))
    print_header(["Under `strobo run`", f"Throughput lost, median of {GENERATIONS * ROUNDS} rounds",
                  "95% interval", "At most 1%"])
    for kind, each in costs.items():
        lost = Estimate.of(each)
        print_row(["Idle" if kind == "idle" else "A flight recorder at 100 Hz", f"{lost.median:.1f}%",
                   f"{lost.low:.1f}% to {lost.high:.1f}%", bench.verdict(f"control: cost, {kind}", lost.median <= 1)])


def measure_idleness(bench: Bench, folder: Path) -> None:
    print_header(["In 10 s of load", "Wake-ups of Strobo's threads", "Their share of a core", "Timers", "None if idle"])
    for kind in ("idle", "ring"):
        with redis(bench, folder, KINDS[kind]) as server, server.under_load(folder):
            time.sleep(0.5)
            switches, cpu = sum(switches_by_thread(server.pid, "strobo").values()), own_cpu_ns(server.pid)
            time.sleep(10)
            wakes, timers = sum(switches_by_thread(server.pid, "strobo").values()) - switches, tally(server.pid).timers
            print_row([kind, str(wakes), f"{(own_cpu_ns(server.pid) - cpu) / 1e8:.2f}%", str(timers),
                       bench.verdict("control: idle", wakes + timers == 0) if kind == "idle" else ""])


def measure_cycles(bench: Bench, folder: Path) -> None:
    def cycle(count: int) -> Tally:
        """The recording goes to a device, so that no time is spent on names."""
        for _ in range(count):
            for words in (["start"], ["save", "-o", "/dev/null"], ["stop"]):
                output_of(bench.command, "ctl", str(server.pid), *words, "--dir", folder)
        time.sleep(0.5)
        return tally(server.pid)

    with redis(bench, folder, []) as server:
        with server.under_load(folder) as load:
            server.await_commands(100_000)
            tallies = {"Before any": tally(server.pid), f"After {WARMING_CYCLES}": (before := cycle(WARMING_CYCLES)),
                       f"After {CYCLES:,} more": (after := cycle(CYCLES))}
            failures = server.counter("total_error_replies") + server.counter("rejected_connections")
            failures += load.poll() is not None
            served = server.counter("total_commands_processed")
    print_header(["Cycles of start, save and stop", "Threads", "Strobo's descriptors", "The program's", "Timers",
                  "Mappings", "Resident KiB"])
    for when, each in tallies.items():
        print_row([when, *map(str, astuple(each))])
    is_flat = astuple(before)[:4] == astuple(after)[:4] and after.resident_kib - before.resident_kib < CYCLES / 2
    print(f"\nThe same, and under half a KiB a cycle: {bench.verdict('control: cycles', is_flat)}. "
          f"Of {served:,} requests, {failures} failed: {bench.verdict('control: requests', failures == 0)}.")


def measure_starts(bench: Bench, folder: Path) -> None:
    def ms_a_process(options: Sequence[str] | None) -> float:
        before = os.times()
        prefix: list[str | Path] = [] if options is None else [bench.command, "run", "--dir", folder, *options, "--"]
        output_of(*prefix, "sh", "-c", f"for i in $(seq {STARTS}); do /bin/true; done")
        return 1000 * (sum(os.times()[2:4]) - sum(before[2:4])) / STARTS

    rounds = [[ms_a_process(options) for options in KINDS.values()] for _ in range(5)]
    print_header(["A shell starts /bin/true", *KINDS])
    print_row(["CPU time a process, ms", *(f"{statistics.median(each):.1f}" for each in zip(*rounds))])


def measure(bench: Bench) -> None:
    with scratch_folder() as folder:
        measure_idleness(bench, folder)
        measure_cycles(bench, folder)
        measure_throughput(bench, folder)
        measure_starts(bench, folder)
