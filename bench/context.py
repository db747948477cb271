"""What the sections of the benchmark share."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.support.profilers import Command, Perf, Profiler, Strobo, ToolFailed, in_process_profilers
from tests.support.running import Outcome, run

DEFAULT_RATE_HZ = 1000
DEADLINE_S = 120


class Bench:
    def __init__(self, build: Path, with_peers: bool) -> None:
        self.build = build
        self.source = Path(__file__).resolve().parents[1]
        self.strobo = Strobo(build)
        self.peers = [*in_process_profilers(build)[1:], Perf()] if with_peers else []
        self.missed: list[str] = []

    @property
    def peer_names(self) -> list[str]:
        return [peer.name for peer in self.peers]

    @property
    def command(self) -> Path:
        return self.build / "bin" / "strobo"

    def large_recording(self, folder: Path, samples: int, stacks: int) -> Path:
        path = folder / f"{samples}-{stacks}.strobo"
        succeeded(run(Command([self.program("large_recording"), path, str(samples), str(stacks)]), folder, DEADLINE_S))
        return path

    def program(self, name: str) -> Path:
        return self.build / "bench" / name

    def verdict(self, what: str, met: bool) -> str:
        if not met:
            self.missed.append(what)
        return "met" if met else "**missed**"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="strobo-bench-") as name:
        yield Path(name)


def succeeded(outcome: Outcome) -> Outcome:
    if outcome.status != 0:
        raise ToolFailed(f"{'no end' if outcome.status is None else f'status {outcome.status}'}: {outcome.err.strip()}")
    return outcome


def is_root() -> bool:
    return os.geteuid() == 0


def peer_cell(peer: Profiler, measure: Callable[[Profiler], str]) -> str:
    """A peer that fails gets a cell that says so. A failure of Strobo's ends the benchmark."""
    try:
        return measure(peer)
    except ToolFailed as error:
        print(f"{peer.name} failed: {str(error).splitlines()[0]}", file=sys.stderr)
        return "fails"
