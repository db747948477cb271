"""Runs Debian's own builds of five programs, each for a few seconds."""

from __future__ import annotations

import time
from collections.abc import Callable
from pathlib import Path

from bench.context import DEADLINE_S, succeeded
from tests.support.profilers import Command, ToolFailed, output_of
from tests.support.running import finish, run, started

WORKLOADS = Path(__file__).resolve().parent / "workloads"

Wrap = Callable[[Command], Command]
Workload = Callable[[Wrap, Path], None]


def sqlite3(wrap: Wrap, folder: Path) -> None:
    with (WORKLOADS / "orders.sql").open() as script:
        succeeded(run(wrap(Command(["/usr/bin/sqlite3", ":memory:"])), folder, DEADLINE_S, stdin=script))


def python3(wrap: Wrap, folder: Path) -> None:
    succeeded(run(wrap(Command(["/usr/bin/python3", WORKLOADS / "documents.py"])), folder, DEADLINE_S))


def perl(wrap: Wrap, folder: Path) -> None:
    succeeded(run(wrap(Command(["/usr/bin/perl", WORKLOADS / "words.pl"])), folder, DEADLINE_S))


def cc1plus_command(folder: Path) -> Command:
    compiler = output_of("/usr/bin/g++", "-print-prog-name=cc1plus").strip()
    output_of("/usr/bin/g++", "-E", WORKLOADS / "templates.cc", "-o", folder / "templates.ii")
    return Command([compiler, "-fpreprocessed", "-quiet", "-O2", "templates.ii", "-o", "templates.s"])


def cc1plus(wrap: Wrap, folder: Path) -> None:
    succeeded(run(wrap(cc1plus_command(folder)), folder, DEADLINE_S))


def redis_server(wrap: Wrap, folder: Path) -> None:
    socket = folder / "redis.sock"
    command = Command(["/usr/bin/redis-server", "--port", "0", "--unixsocket", socket, "--save", ""])
    with started(wrap(command), folder) as server:
        deadline = time.monotonic() + DEADLINE_S
        while not socket.exists():
            if server.poll() is not None or time.monotonic() > deadline:
                raise ToolFailed(f"redis-server did not start: {finish(server, 1).err}")
            time.sleep(0.01)
        load = ["-q", "-n", "400000", "-P", "16", "-r", "100000", "-t", "set,get,lpush,sadd,hset,zadd"]
        succeeded(run(Command(["redis-benchmark", "-s", socket, *load]), folder, DEADLINE_S))
        output_of("redis-cli", "-s", socket, "shutdown", "nosave")
        succeeded(finish(server, DEADLINE_S))


PROGRAMS = {"sqlite3": sqlite3, "python3": python3, "perl": perl, "cc1plus": cc1plus, "redis-server": redis_server}
