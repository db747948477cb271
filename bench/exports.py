"""Seconds and peak memory to read 1 million samples with 100,000 distinct stacks, and write a report or a file."""

from __future__ import annotations

import os
import shutil
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench.context import Bench, scratch_folder
from tests.support.markdown import print_header, print_row
from tests.support.profilers import ToolFailed

FORMATS = ("html", "firefox", "cpuprofile", "art", "pprof", "perfetto", "trace-event", "speedscope", "folded", "svg")
SAMPLES = 1_000_000
STACKS = 100_000
ROUNDS = 5
TARGET_S = 2
TARGET_MIB = 500
TARGET_GROWTH = 12


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float


def cost_of(argv: Sequence[str | Path]) -> Cost:
    start = time.monotonic()
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise ToolFailed(f"{' '.join(map(str, argv))} ended with wait status {status}")
    return Cost(time.monotonic() - start, usage.ru_maxrss / 1024)


def command(bench: Bench, name: str, recording: Path, output: Path | str) -> list[str | Path]:
    if name == "report":
        return [bench.command, "report", recording]
    return [bench.command, "export", recording, "--format", name, "-o", output]


def copying_s(output: Path) -> float:
    """What the file system alone takes for so many bytes."""
    copy = output.with_suffix(".copy")
    start = time.monotonic()
    with output.open("rb") as source, copy.open("wb") as target:
        shutil.copyfileobj(source, target, 1 << 20)
    seconds = time.monotonic() - start
    copy.unlink()
    return seconds


def measure_one(bench: Bench, name: str, usual: Path, larger: Path) -> None:
    output = usual.with_name("output")
    to_file, copying = [], []
    size = 0
    for _ in range(ROUNDS):
        output.write_bytes(b"")
        to_file.append(cost_of(command(bench, name, usual, output)))
        size = output.stat().st_size
        copying.append(copying_s(output))
        output.unlink()
    # The machine's speed drifts, so the short runs stand on both sides of the long one.
    discarded = [cost_of(command(bench, name, path, os.devnull)).seconds for path in (usual, larger, usual)]
    growth = discarded.pop(1) / median(discarded)
    seconds = median(cost.seconds for cost in to_file)
    mebibytes = max(cost.mebibytes for cost in to_file)
    met = seconds <= TARGET_S and mebibytes <= TARGET_MIB and growth <= TARGET_GROWTH
    print_row([name, f"{seconds:.2f}", f"{mebibytes:.0f}", f"{growth:.1f}", bench.verdict(name, met),
               f"{size / 2**20:.0f}", f"{median(copying):.2f}", f"{median(discarded):.2f}"])


def measure(bench: Bench) -> None:
    print_header(["Output", "Seconds", "MiB", "Times as long for 10 million",
                  f"At most {TARGET_S}, {TARGET_MIB} and {TARGET_GROWTH}", "File, MiB", "Seconds to copy it",
                  "Seconds with no file"])
    with scratch_folder() as folder:
        usual = bench.large_recording(folder, SAMPLES, STACKS)
        larger = bench.large_recording(folder, 10 * SAMPLES, STACKS)
        for name in ("report", *FORMATS):
            measure_one(bench, name, usual, larger)
