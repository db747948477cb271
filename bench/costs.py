"""What a command costs with everything that it starts, and how sure a median of such costs is."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.real_programs import Workload
from tests.support.profilers import Command, Profiler

TIMED = ("bash", "-c", """TIMEFORMAT='%3R %3U %3S'; { time "$@" 2>&3; } 3>&2 2>cost""", "bash")


@dataclass(frozen=True)
class Cost:
    elapsed_s: float
    cpu_s: float


def cost_of(workload: Workload, folder: Path, profiler: Profiler | None, rate: int) -> Cost:
    """From the profiler's start to its end, so its own threads and processes count."""
    def wrap(command: Command) -> Command:
        return (profiler.wrap(command, folder, rate) if profiler else command).launched_by(*TIMED)

    workload(wrap, folder)
    elapsed, user, system = map(float, (folder / "cost").read_text().replace(",", ".").split())
    return Cost(elapsed, user + system)


@dataclass(frozen=True)
class Estimate:
    """A median and its 95% interval."""

    median: float
    low: float
    high: float

    @staticmethod
    def of(values: Sequence[float]) -> Estimate:
        ordered = sorted(values)
        left_out = max(math.floor(len(ordered) / 2 - 0.98 * math.sqrt(len(ordered))), 0)
        return Estimate(statistics.median(ordered), ordered[left_out], ordered[-1 - left_out])
